"""The last stage: feedback, the report and the sheets, all made from what is stored."""

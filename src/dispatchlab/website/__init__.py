"""`dispatchlab site`: the course as static files, to read and to run in a browser's tab."""

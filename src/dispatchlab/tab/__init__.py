"""What Python lacks in a browser's tab, made from what it has there.

These modules run only under Pyodide, in the kernel of a site that `dispatchlab site` built.
"""

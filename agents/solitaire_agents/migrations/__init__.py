"""What earlier releases stored, in today's form. All code that knows an old format is here, a module for each kind.

The functions go from plain data to plain data, so the rest of the package reads today's formats alone.
`tests/released/` holds files of each release.
"""

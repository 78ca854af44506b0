"""Downloads the files of selected versions into a folder, and looks after that folder.

`delivery` is the place to start: it delivers a version and its classpath, and `file_delivery` does
the work for each file. Two things are kept about a folder. Its scrapy-deltafetch `record` says what
need not be delivered again. Its `inventory`, in the database, says what `prune` may delete and
what `verify` should find.
"""

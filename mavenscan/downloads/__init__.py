"""Downloads the files of selected versions into a folder."""

"""Many lines to many files: the job code that `export`, `apply` and `batch` share."""

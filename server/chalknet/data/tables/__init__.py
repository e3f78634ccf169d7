"""Users' tables: from bytes to rows (`text`, `workbook`), to columns (`table`), to a data set (`choice`)."""

-- A commit's id is higher than its first parent's, and usually by one.
CREATE TABLE commits (id INTEGER PRIMARY KEY, sha TEXT NOT NULL UNIQUE);
-- The commits for which it is not. A parent of 0 ends the line.
CREATE TABLE forks (id INTEGER PRIMARY KEY, parent INTEGER NOT NULL);
-- Eight bytes for each commit that touched the file, oldest first.
CREATE TABLE files (path TEXT PRIMARY KEY, touches BLOB NOT NULL) WITHOUT ROWID;
-- What a pattern such as src/** covers on the line that ends at the commit `tip`.
CREATE TABLE wide (pattern TEXT PRIMARY KEY, tip INTEGER, files INTEGER, example TEXT, touches BLOB);

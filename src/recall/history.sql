-- A commit's id is higher than its first parent's, and usually by one.
CREATE TABLE commits (id INTEGER PRIMARY KEY, sha TEXT NOT NULL UNIQUE);
-- The commits for which it is not. A parent of 0 ends the line.
CREATE TABLE forks (id INTEGER PRIMARY KEY, parent INTEGER NOT NULL);
-- Each touch is a commit's id and time, as two little-endian 32-bit words, oldest first.
CREATE TABLE files (path TEXT PRIMARY KEY, touches BLOB NOT NULL) WITHOUT ROWID;

-- How far each thread has been distilled. Guesses do not count for a real model, so they have
-- a row of their own.
CREATE TABLE ledger (
    thread   TEXT    NOT NULL,
    is_guess INTEGER NOT NULL,
    turns    INTEGER NOT NULL,
    hash     INTEGER NOT NULL, -- of those turns, before masking
    stamp    TEXT    NOT NULL, -- the thread's size and modification time
    PRIMARY KEY (thread, is_guess)
) STRICT, WITHOUT ROWID;

-- What a model answered, masked.
CREATE TABLE answers (
    question TEXT    PRIMARY KEY, -- a hash of the model, the instructions and the part
    findings TEXT    NOT NULL,
    answered INTEGER NOT NULL DEFAULT (unixepoch())
) STRICT;
CREATE INDEX answers_by_age ON answers (answered);

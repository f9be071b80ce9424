-- A row's id is the revision of its entry. The text is already split and stemmed.
CREATE VIRTUAL TABLE words USING fts5(
  title, about, body, kind,
  content = '', contentless_delete = 1,
  tokenize = "unicode61 remove_diacritics 2 categories 'L* N* M*'"
);
-- The sum of the ids, which tells at a glance that nothing has changed.
CREATE TABLE indexed (sum INTEGER NOT NULL);
INSERT INTO indexed VALUES (0);

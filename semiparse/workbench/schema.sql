-- Version 1. Drafts are JSON, as draft.py writes them. Times are seconds since 1970.

CREATE TABLE meta (key TEXT PRIMARY KEY, value NOT NULL) WITHOUT ROWID;
-- The generation grows whenever there is something new to learn from, or to choose from.
INSERT INTO meta VALUES ('generation', 0);

-- The models that init was given: 'start-0' and 'start-1' to go on from, 'stand-in' to propose.
CREATE TABLE models (name TEXT PRIMARY KEY, bytes BLOB NOT NULL);

CREATE TABLE sentences (
    id INTEGER PRIMARY KEY,
    position REAL NOT NULL,
    document INTEGER NOT NULL DEFAULT 0, -- equal for the sentences of one file
    name TEXT NOT NULL,
    split TEXT NOT NULL CHECK (split IN ('train', 'dev', 'test')),
    key BLOB NOT NULL,                   -- a hash of its letters
    lot REAL NOT NULL,                   -- random: its turn, when no model has a say
    dice REAL NOT NULL,                  -- random: below the overlap, it gets two annotators
    repeated INTEGER NOT NULL DEFAULT 0, -- a later copy, which is never served
    retired INTEGER NOT NULL DEFAULT 0,  -- it has been cut or joined
    takers INTEGER NOT NULL DEFAULT 0,   -- its rows in annotations
    given INTEGER NOT NULL DEFAULT 0,    -- it came with some of its parts
    text TEXT NOT NULL,
    draft TEXT NOT NULL
);
CREATE INDEX in_order ON sentences (position) WHERE NOT retired;
CREATE INDEX by_split ON sentences (split, retired, repeated, takers, lot);
CREATE INDEX by_key ON sentences (key);
CREATE INDEX taken_once ON sentences (dice) WHERE takers = 1;
CREATE INDEX with_parts ON sentences (id) WHERE given;

-- The present state of each copy of a sentence. An open one is its annotator's lease.
CREATE TABLE annotations (
    sentence INTEGER NOT NULL REFERENCES sentences,
    seat TEXT NOT NULL,                  -- the annotator, or '' for the final copy, which is shared
    author TEXT NOT NULL,
    status TEXT NOT NULL CHECK (status IN ('open', 'unfinished', 'accepted', 'skipped')),
    revision INTEGER NOT NULL,           -- the edit that made this state
    time REAL NOT NULL,
    seconds REAL NOT NULL,
    served INTEGER NOT NULL,
    note TEXT NOT NULL,
    undo TEXT NOT NULL,
    redo TEXT NOT NULL,
    draft TEXT NOT NULL,
    PRIMARY KEY (sentence, seat)
);
CREATE INDEX by_status ON annotations (status, author, time, seconds, sentence);
CREATE INDEX flagged ON annotations (sentence) WHERE note != '';
CREATE INDEX turns ON annotations (seat, served);
CREATE TRIGGER taken AFTER INSERT ON annotations
BEGIN UPDATE sentences SET takers = takers + 1 WHERE id = new.sentence; END;
CREATE TRIGGER freed AFTER DELETE ON annotations
BEGIN UPDATE sentences SET takers = takers - 1 WHERE id = old.sentence; END;

-- Every state that a copy has been in.
CREATE TABLE edits (
    id INTEGER PRIMARY KEY,
    time REAL NOT NULL,
    annotator TEXT NOT NULL,
    action TEXT NOT NULL,
    sentence INTEGER NOT NULL REFERENCES sentences,
    seat TEXT NOT NULL,
    author TEXT NOT NULL,
    status TEXT NOT NULL,
    note TEXT NOT NULL,
    draft TEXT NOT NULL
);
CREATE TRIGGER never_changed BEFORE UPDATE ON edits
BEGIN SELECT RAISE(ABORT, 'the history only grows'); END;
CREATE TRIGGER never_removed BEFORE DELETE ON edits
BEGIN SELECT RAISE(ABORT, 'the history only grows'); END;

CREATE TABLE tokens (annotator TEXT PRIMARY KEY, hash BLOB NOT NULL UNIQUE);

-- The rest is the trainer's.
CREATE TABLE queue (
    rank INTEGER PRIMARY KEY,
    sentence INTEGER NOT NULL UNIQUE REFERENCES sentences,
    teacher INTEGER NOT NULL             -- the parser that is to propose its tree
);
CREATE TABLE trainings (
    id INTEGER PRIMARY KEY,
    time REAL NOT NULL,
    digest TEXT NOT NULL,                -- of what it learned from
    sentences INTEGER NOT NULL,
    minutes REAL NOT NULL,
    score REAL,                          -- on the dev trees that there are now
    parses TEXT NOT NULL                 -- of the dev sentences, annotated or not
);
CREATE TABLE doubts (
    sentence INTEGER PRIMARY KEY REFERENCES sentences,
    revision INTEGER NOT NULL,
    doubt REAL NOT NULL,
    reason TEXT NOT NULL
);

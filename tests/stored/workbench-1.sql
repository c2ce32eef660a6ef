PRAGMA application_id = 1936552055;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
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
INSERT INTO "annotations" VALUES(1,'anna','anna','accepted',13,1.79889110672567534452e+09,36.0,1,'','[1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12]','[]','{"words":[["Il","X",true],["parle","X",true],["de","X",true],["le","X",true],["chat","X",true]],"marks":[[0,1,"root"],[1,2,"dep"],[1,3,"dep"],[1,4,"dep"],[1,5,"dep"]],"tokens":[[2,4,"du"]]}');
INSERT INTO "annotations" VALUES(2,'anna','anna','open',15,1.79889110673599123954e+09,3.0,1,'','[14]','[]','{"words":[["Elle"],["dort"]],"marks":[[2,1,null,1]]}');
CREATE TABLE doubts (
    sentence INTEGER PRIMARY KEY REFERENCES sentences,
    revision INTEGER NOT NULL,
    doubt REAL NOT NULL,
    reason TEXT NOT NULL
);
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
INSERT INTO "edits" VALUES(1,1.79889110660360574721e+09,'anna','take',1,'anna','anna','open','','{"words":[["Il"],["parle"],["du"],["chat"]]}');
INSERT INTO "edits" VALUES(2,1.79889110663080763813e+09,'anna','split-word',1,'anna','anna','open','','{"words":[["Il"],["parle"],["de"],["le"],["chat"]],"tokens":[[2,4,"du"]]}');
INSERT INTO "edits" VALUES(3,1.79889110663592195508e+09,'anna','tag',1,'anna','anna','open','','{"words":[["Il","X",true],["parle"],["de"],["le"],["chat"]],"tokens":[[2,4,"du"]]}');
INSERT INTO "edits" VALUES(4,1.79889110664976763732e+09,'anna','tag',1,'anna','anna','open','','{"words":[["Il","X",true],["parle","X",true],["de"],["le"],["chat"]],"tokens":[[2,4,"du"]]}');
INSERT INTO "edits" VALUES(5,1.7988911066537454129e+09,'anna','tag',1,'anna','anna','open','','{"words":[["Il","X",true],["parle","X",true],["de","X",true],["le"],["chat"]],"tokens":[[2,4,"du"]]}');
INSERT INTO "edits" VALUES(6,1.79889110666171813009e+09,'anna','tag',1,'anna','anna','open','','{"words":[["Il","X",true],["parle","X",true],["de","X",true],["le","X",true],["chat"]],"tokens":[[2,4,"du"]]}');
INSERT INTO "edits" VALUES(7,1.79889110666970777514e+09,'anna','tag',1,'anna','anna','open','','{"words":[["Il","X",true],["parle","X",true],["de","X",true],["le","X",true],["chat","X",true]],"tokens":[[2,4,"du"]]}');
INSERT INTO "edits" VALUES(8,1.79889110667998313904e+09,'anna','attach',1,'anna','anna','open','','{"words":[["Il","X",true],["parle","X",true],["de","X",true],["le","X",true],["chat","X",true]],"marks":[[0,1,"root"]],"tokens":[[2,4,"du"]]}');
INSERT INTO "edits" VALUES(9,1.79889110668978881831e+09,'anna','attach',1,'anna','anna','open','','{"words":[["Il","X",true],["parle","X",true],["de","X",true],["le","X",true],["chat","X",true]],"marks":[[0,1,"root"],[1,2,"dep"]],"tokens":[[2,4,"du"]]}');
INSERT INTO "edits" VALUES(10,1.79889110669399619104e+09,'anna','attach',1,'anna','anna','open','','{"words":[["Il","X",true],["parle","X",true],["de","X",true],["le","X",true],["chat","X",true]],"marks":[[0,1,"root"],[1,2,"dep"],[1,3,"dep"]],"tokens":[[2,4,"du"]]}');
INSERT INTO "edits" VALUES(11,1.79889110670650196072e+09,'anna','attach',1,'anna','anna','open','','{"words":[["Il","X",true],["parle","X",true],["de","X",true],["le","X",true],["chat","X",true]],"marks":[[0,1,"root"],[1,2,"dep"],[1,3,"dep"],[1,4,"dep"]],"tokens":[[2,4,"du"]]}');
INSERT INTO "edits" VALUES(12,1.79889110671379828451e+09,'anna','attach',1,'anna','anna','open','','{"words":[["Il","X",true],["parle","X",true],["de","X",true],["le","X",true],["chat","X",true]],"marks":[[0,1,"root"],[1,2,"dep"],[1,3,"dep"],[1,4,"dep"],[1,5,"dep"]],"tokens":[[2,4,"du"]]}');
INSERT INTO "edits" VALUES(13,1.79889110672567534452e+09,'anna','accept',1,'anna','anna','accepted','','{"words":[["Il","X",true],["parle","X",true],["de","X",true],["le","X",true],["chat","X",true]],"marks":[[0,1,"root"],[1,2,"dep"],[1,3,"dep"],[1,4,"dep"],[1,5,"dep"]],"tokens":[[2,4,"du"]]}');
INSERT INTO "edits" VALUES(14,1.79889110672984075547e+09,'anna','take',2,'anna','anna','open','','{"words":[["Elle"],["dort"]]}');
INSERT INTO "edits" VALUES(15,1.79889110673599123954e+09,'anna','attach',2,'anna','anna','open','','{"words":[["Elle"],["dort"]],"marks":[[2,1,null,1]]}');
CREATE TABLE meta (key TEXT PRIMARY KEY, value NOT NULL) WITHOUT ROWID;
INSERT INTO "meta" VALUES('generation',2);
INSERT INTO "meta" VALUES('published','{"files": {}, "digest": "063a1ad32b6285f6b942e8753d9a204c4dfbb740740c5a393c384de23d47ffda"}');
INSERT INTO "meta" VALUES('settings','{"formalism": "dependency", "labels": {"glosses": {"root": "", "dep": ""}, "closed": true}, "tags": {"glosses": {"X": ""}, "closed": true}, "tagset": {"roots": ["ROOT", "S1", "TOP", "VROOT"], "empty_tags": ["-NONE-"], "corpus_search_empty": "0|\\*|\\*[^*\\s]+\\*(-.+)?|\\*-\\d+", "corpus_search_ignored": ["CODE", "ID", "META", "METADATA"], "function_separators": "-=", "lemma_separator": "", "punctuation": ["''''", ",", ".", ":", "``"], "equal_labels": [["ADVP", "PRT"]]}, "format": "conllu", "models": ["arc"], "scorer": null, "selector": "sequential", "options": {}, "overlap": 0.0, "seed": 0}');
CREATE TABLE models (name TEXT PRIMARY KEY, bytes BLOB NOT NULL);
CREATE TABLE queue (
    rank INTEGER PRIMARY KEY,
    sentence INTEGER NOT NULL UNIQUE REFERENCES sentences,
    teacher INTEGER NOT NULL             -- the parser that is to propose its tree
);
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
INSERT INTO "sentences" VALUES(1,1.0,1,'s-1','train',X'452A3891B1025D2F46CC9FD6',2.53886772794217119297e-01,6.73834941580720880871e-01,0,0,1,0,'Il parle du chat','{"words":[["Il"],["parle"],["du"],["chat"]]}');
INSERT INTO "sentences" VALUES(2,2.0,1,'s-2','train',X'8D6E005F94999623A45DEA64',7.62172744949047853424e-01,4.99216068052664718734e-01,0,0,1,0,'Elle dort','{"words":[["Elle"],["dort"]]}');
CREATE TABLE tokens (annotator TEXT PRIMARY KEY, hash BLOB NOT NULL UNIQUE);
CREATE TABLE trainings (
    id INTEGER PRIMARY KEY,
    time REAL NOT NULL,
    digest TEXT NOT NULL,                -- of what it learned from
    sentences INTEGER NOT NULL,
    minutes REAL NOT NULL,
    score REAL,                          -- on the dev trees that there are now
    parses TEXT NOT NULL                 -- of the dev sentences, annotated or not
);
CREATE INDEX in_order ON sentences (position) WHERE NOT retired;
CREATE INDEX by_split ON sentences (split, retired, repeated, takers, lot);
CREATE INDEX by_key ON sentences (key);
CREATE INDEX taken_once ON sentences (dice) WHERE takers = 1;
CREATE INDEX with_parts ON sentences (id) WHERE given;
CREATE INDEX by_status ON annotations (status, author, time, seconds, sentence);
CREATE INDEX flagged ON annotations (sentence) WHERE note != '';
CREATE INDEX turns ON annotations (seat, served);
CREATE TRIGGER taken AFTER INSERT ON annotations
BEGIN UPDATE sentences SET takers = takers + 1 WHERE id = new.sentence; END;
CREATE TRIGGER freed AFTER DELETE ON annotations
BEGIN UPDATE sentences SET takers = takers - 1 WHERE id = old.sentence; END;
CREATE TRIGGER never_changed BEFORE UPDATE ON edits
BEGIN SELECT RAISE(ABORT, 'the history only grows'); END;
CREATE TRIGGER never_removed BEFORE DELETE ON edits
BEGIN SELECT RAISE(ABORT, 'the history only grows'); END;
COMMIT;

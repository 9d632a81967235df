"""The library's tables. Append a migration to change them; never edit one that has been released."""

MIGRATIONS = (
    """
    -- An upload's bytes are in the folder `files`. A file from a folder stays at `path`, and belongs to the
    -- store that it was found for.
    CREATE TABLE files (
        id TEXT PRIMARY KEY, name TEXT NOT NULL, purpose TEXT NOT NULL, bytes INTEGER NOT NULL,
        created_at INTEGER NOT NULL, expires_at INTEGER,
        found_for TEXT, path BLOB, modified_ns INTEGER, sha256 TEXT
    );
    CREATE UNIQUE INDEX files_by_path ON files (found_for, path) WHERE found_for IS NOT NULL;
    CREATE INDEX files_by_expiry ON files (expires_at) WHERE expires_at IS NOT NULL;

    -- `dimensions` is null until the index exists. A `deleted` row stays until its index is destroyed.
    CREATE TABLE stores (
        id TEXT PRIMARY KEY, name TEXT NOT NULL, description TEXT, metadata TEXT NOT NULL,
        backend TEXT NOT NULL, embedder TEXT NOT NULL, dimensions INTEGER, state TEXT NOT NULL,
        created_at INTEGER NOT NULL, last_active_at INTEGER NOT NULL, expires_days INTEGER
    );
    CREATE INDEX stores_by_name ON stores (name);

    CREATE TABLE batches (
        id TEXT PRIMARY KEY, store TEXT NOT NULL REFERENCES stores ON DELETE CASCADE,
        created_at INTEGER NOT NULL, cancelled INTEGER NOT NULL
    );

    -- A file in a store. `unsettled` says that the index may hold text of it that must not be found.
    -- A `removed` row stays as a paging cursor, for clients that delete while they list.
    CREATE TABLE entries (
        position INTEGER PRIMARY KEY, store TEXT NOT NULL REFERENCES stores ON DELETE CASCADE,
        file TEXT NOT NULL, batch TEXT, status TEXT NOT NULL, created_at INTEGER NOT NULL,
        revision INTEGER NOT NULL DEFAULT 0, unsettled INTEGER NOT NULL DEFAULT 0,
        attributes TEXT NOT NULL, chunk_tokens INTEGER, overlap_tokens INTEGER NOT NULL,
        usage_bytes INTEGER NOT NULL DEFAULT 0, error_code TEXT, error_message TEXT,
        UNIQUE (file, store)
    );
    CREATE INDEX entries_by_store ON entries (store);
    CREATE INDEX entries_by_status ON entries (status, store);
    CREATE INDEX entries_by_batch ON entries (batch, status) WHERE batch IS NOT NULL;
    CREATE INDEX entries_unsettled ON entries (store, unsettled) WHERE unsettled;
    """,
    """
    -- `label` is the path below the file's root, and `mount` the file system that it lay on. An `absent` file
    -- is hidden, and keeps all that it had. If it `was_away` with its folder, `missed_at` is when that came
    -- back without it.
    ALTER TABLE files ADD COLUMN changed_ns INTEGER;
    ALTER TABLE files ADD COLUMN label TEXT;
    ALTER TABLE files ADD COLUMN mount BLOB;
    ALTER TABLE files ADD COLUMN absent INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE files ADD COLUMN was_away INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE files ADD COLUMN missed_at INTEGER;
    CREATE INDEX files_absent ON files (found_for) WHERE absent;
    UPDATE files SET label = name WHERE path IS NOT NULL;

    -- An app's text under its own key. The file belongs to the store, as one that was found for it does.
    CREATE TABLE notes (
        file TEXT PRIMARY KEY REFERENCES files ON DELETE CASCADE,
        store TEXT NOT NULL, key TEXT NOT NULL, text TEXT NOT NULL, UNIQUE (store, key)
    );

    CREATE TABLE roots (
        store TEXT NOT NULL REFERENCES stores ON DELETE CASCADE, path BLOB NOT NULL,
        served INTEGER NOT NULL DEFAULT 0, ingested INTEGER NOT NULL DEFAULT 0,
        watched INTEGER NOT NULL DEFAULT 0, PRIMARY KEY (store, path)
    );
    CREATE INDEX roots_followed ON roots (store) WHERE served OR watched;

    -- Folder files that the user deleted here. Digests alone, since even a name may be a secret.
    CREATE TABLE exclusions (
        store TEXT NOT NULL REFERENCES stores ON DELETE CASCADE, path_digest TEXT NOT NULL, sha256 TEXT,
        PRIMARY KEY (store, path_digest)
    );

    -- The records of deletions that are not finished. Nothing else ever removes bytes.
    CREATE TABLE erasures (number INTEGER PRIMARY KEY AUTOINCREMENT, file TEXT NOT NULL);
    CREATE TABLE retired_indexes (name TEXT PRIMARY KEY, store TEXT NOT NULL, kind TEXT NOT NULL);
    INSERT INTO retired_indexes SELECT id, id, backend FROM stores WHERE state = 'deleted' AND dimensions;
    DELETE FROM stores WHERE state = 'deleted';

    -- While a store moves to `next_embedder`, its next generation of index is filled beside the present one.
    ALTER TABLE stores RENAME COLUMN backend TO index_kind;
    ALTER TABLE stores ADD COLUMN generation INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE stores ADD COLUMN next_embedder TEXT;
    ALTER TABLE stores ADD COLUMN next_dimensions INTEGER;
    ALTER TABLE stores ADD COLUMN rebuilt_at INTEGER;
    ALTER TABLE stores ADD COLUMN rebuilding INTEGER NOT NULL DEFAULT 0;

    -- `lane` is the queue that holds work for the entry. `searchable` says that the index holds a version of
    -- it that may be found, `source` what that was made from, and `reader` by which readers.
    ALTER TABLE entries ADD COLUMN lane TEXT;
    ALTER TABLE entries ADD COLUMN searchable INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE entries ADD COLUMN source TEXT;
    ALTER TABLE entries ADD COLUMN reader TEXT;
    ALTER TABLE entries ADD COLUMN gaps TEXT NOT NULL DEFAULT '[]';
    ALTER TABLE entries ADD COLUMN absent INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE entries ADD COLUMN moved INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE entries ADD COLUMN failures INTEGER NOT NULL DEFAULT 0;
    UPDATE entries SET reader = '', searchable = status = 'completed',
        lane = iif(status = 'in_progress', 'read', NULL);
    CREATE INDEX entries_queued ON entries (lane, store) WHERE lane IS NOT NULL AND NOT absent;
    CREATE INDEX entries_hidden ON entries (store) WHERE unsettled OR absent;
    CREATE INDEX entries_by_source ON entries (source, store) WHERE source IS NOT NULL;
    CREATE TRIGGER absence AFTER UPDATE OF absent ON files WHEN new.absent != old.absent BEGIN
        UPDATE entries SET absent = new.absent WHERE file = new.id;
    END;

    -- The language of the text in the index, as an ISO 639-1 code. Null where it cannot be told.
    ALTER TABLE entries ADD COLUMN language TEXT;
    CREATE INDEX entries_by_language ON entries (store, language) WHERE searchable;

    -- An embedder's folder, or its repository, may come to hold other weights.
    ALTER TABLE stores ADD COLUMN embedder_digest TEXT NOT NULL DEFAULT '';
    ALTER TABLE stores ADD COLUMN next_digest TEXT NOT NULL DEFAULT '';
    """,
    """
    -- Files that a person took out of a store, with what it takes to bring them back.
    CREATE TABLE set_aside (
        store TEXT NOT NULL REFERENCES stores ON DELETE CASCADE,
        file TEXT NOT NULL REFERENCES files ON DELETE CASCADE, removed_at INTEGER NOT NULL,
        attributes TEXT NOT NULL, chunk_tokens INTEGER, overlap_tokens INTEGER NOT NULL,
        PRIMARY KEY (file, store)
    );
    CREATE TRIGGER added_again AFTER INSERT ON entries BEGIN
        DELETE FROM set_aside WHERE file = new.file AND store = new.store;
    END;
    CREATE TRIGGER revived AFTER UPDATE OF status ON entries
    WHEN old.status = 'removed' AND new.status != 'removed' BEGIN
        DELETE FROM set_aside WHERE file = new.file AND store = new.store;
    END;

    -- An upload that was added by its path has that as its `label`, and belongs to its store. Those of the
    -- web page used to be told by an attribute.
    CREATE INDEX files_by_label ON files (coalesce(label, name));
    UPDATE files SET label = name, found_for = store FROM (
        SELECT file, store FROM entries WHERE status != 'removed' GROUP BY file
        HAVING count(*) = 1 AND attributes ->> 'added_by' = 'page'
    ) WHERE id = file AND found_for IS NULL;
    """,
)

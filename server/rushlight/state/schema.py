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
)

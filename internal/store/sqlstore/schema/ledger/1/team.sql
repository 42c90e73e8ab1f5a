-- What a shared server needs: tokens, the audit log, idempotency keys, and ways to
-- read a namespace across its owners.

CREATE TABLE tokens (
    seq       INTEGER PRIMARY KEY,
    namespace TEXT NOT NULL,
    owner     TEXT NOT NULL,
    id        TEXT NOT NULL UNIQUE,
    digest    TEXT NOT NULL,
    doc       TEXT NOT NULL
) STRICT;
CREATE INDEX tokens_by_digest ON tokens (digest);

CREATE TABLE audit (
    seq       INTEGER PRIMARY KEY,
    namespace TEXT NOT NULL,
    owner     TEXT NOT NULL, -- who acted
    machine   TEXT NOT NULL,
    id        TEXT NOT NULL UNIQUE,
    at        INTEGER NOT NULL, -- Unix seconds
    doc       TEXT NOT NULL
) STRICT;
CREATE INDEX audit_in_order ON audit (namespace, seq, owner);

CREATE TABLE request_keys (
    namespace TEXT NOT NULL,
    owner     TEXT NOT NULL,
    name      TEXT NOT NULL,
    digest    TEXT NOT NULL,
    started   TEXT NOT NULL,
    claimed   INTEGER NOT NULL, -- in Unix milliseconds
    PRIMARY KEY (namespace, owner, name)
) STRICT;
CREATE INDEX request_keys_by_age ON request_keys (namespace, owner, claimed);

-- "seq > 0" is always true. It keeps an index from the queries that do not say it:
-- to save a sort, SQLite would walk all of one in search of the few unfinished runs.
CREATE INDEX team_runs_in_order ON runs (namespace, seq) WHERE seq > 0;
CREATE INDEX team_runs_by_owner ON runs (namespace, owner, seq) WHERE seq > 0;
CREATE INDEX team_runs_by_project ON runs (namespace, project, seq) WHERE seq > 0;
CREATE INDEX team_runs_by_status ON runs (namespace, status, seq);
CREATE INDEX team_runs_by_id ON runs (namespace, id);
CREATE INDEX team_approvals_in_order ON approvals (namespace, seq) WHERE seq > 0;
CREATE INDEX team_approvals_by_status ON approvals (namespace, status, seq);
CREATE INDEX team_approvals_by_id ON approvals (namespace, id);
CREATE INDEX team_checks_by_id ON checks (namespace, id);
CREATE INDEX team_calls_by_status ON tool_calls (namespace, status, seq);
CREATE INDEX team_calls_by_id ON tool_calls (namespace, id);

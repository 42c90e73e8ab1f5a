package sqlstore

import (
	"context"
	"database/sql"
	"encoding/json"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/reins/reins/internal/remember/admit"
	"github.com/reins/reins/internal/scope"
)

// Erase implements [admit.Store].
func (m *Memory) Erase(ctx context.Context, sc scope.Scope, e admit.Erasure) (messages int, err error) {
	err = m.writeIndexed(ctx, sc, func(ix *indexer) error {
		if err := ix.eraseMessages(ctx, e); err != nil {
			return err
		}
		messages = len(ix.removed)
		if err := ix.eraseProposals(ctx, e); err != nil {
			return err
		}
		return eraseFromNotes(ctx, ix.tx, sc, e)
	})
	return messages, err
}

func (ix *indexer) eraseMessages(ctx context.Context, e admit.Erasure) error {
	var docs []int64
	err := forEach(ctx, ix.tx, func(rows *sql.Rows) error {
		var doc int64
		var id, text string
		err := rows.Scan(&doc, &id, &text)
		if e.Takes(id, text) {
			docs = append(docs, doc)
		}
		return err
	}, "SELECT doc, id, text FROM conversations c JOIN messages ON conversation = c.seq WHERE "+recordScope, recordArgs(ix.sc)...)
	if err != nil {
		return err
	}
	const doomed = " FROM messages WHERE doc IN (SELECT value FROM json_each(?))"
	if _, err := ix.tx.ExecContext(ctx, "INSERT INTO forgotten_messages SELECT conversation, id"+doomed, listOf(docs)); err != nil {
		return err
	}
	return ix.remove(ctx, "DELETE"+doomed+" RETURNING doc", listOf(docs))
}

func (ix *indexer) eraseProposals(ctx context.Context, e admit.Erasure) error {
	gone, err := collect(ctx, ix.tx, column[string],
		"SELECT id FROM forgotten_messages JOIN conversations ON conversation = seq WHERE "+recordScope+" ORDER BY id", recordArgs(ix.sc)...)
	if err != nil {
		return err
	}
	return ix.rewriteProposals(ctx, func(p admit.Proposal) (admit.Proposal, bool) {
		_, unsaid := slices.BinarySearch(gone, p.MessageID)
		return e.Proposal(p, unsaid)
	}, recordScope)
}

// eraseSession removes what was derived from a conversation, but for records.
func (ix *indexer) eraseSession(ctx context.Context, session string) error {
	if _, err := ix.tx.ExecContext(ctx, "DELETE FROM proposals WHERE "+recordScope+" AND witness = ?4 AND record = ''", recordArgs(ix.sc, session)...); err != nil {
		return err
	}
	return ix.rewriteProposals(ctx, admit.Unquoted, recordScope+" AND witness = ?4", session)
}

// rewriteProposals stores those of the selected proposals that change changes.
func (ix *indexer) rewriteProposals(ctx context.Context, change func(admit.Proposal) (admit.Proposal, bool), where string, more ...any) error {
	all, err := collect(ctx, ix.tx, document[admit.Proposal], "SELECT doc FROM proposals WHERE "+where, recordArgs(ix.sc, more...)...)
	if err != nil {
		return err
	}
	var rows [][]any
	for _, p := range all {
		p, changed := change(p)
		if !changed {
			continue
		}
		rows = append(rows, recordArgs(ix.sc, p.ID, string(p.State), p.RecordID, p.Witness, p.Key, asJSON{p}))
	}
	return ix.each(ctx, ix.tx, "UPDATE proposals SET state = ?5, record = ?6, witness = ?7, key = ?8, doc = ?9 WHERE "+recordScope+" AND id = ?4", rows)
}

func eraseFromNotes(ctx context.Context, tx *sql.Tx, sc scope.Scope, e admit.Erasure) error {
	notes, err := collect(ctx, tx, scanNote, "SELECT kind, name, text FROM notes WHERE "+recordScope, recordArgs(sc)...)
	if err != nil {
		return err
	}
	for i, n := range notes {
		notes[i].Text = e.Note(n.Text)
	}
	return setNotes(ctx, tx, sc, notes)
}

// EraseTexts takes forgotten texts out of the runs that have started, the workflows
// and a checkout's tasks that have ended, and all that goes with those. What waits
// keeps its request, which an approval may bind.
func (l *Ledger) EraseTexts(ctx context.Context, sc scope.Scope, checkout string, texts []string) error {
	const (
		started = " FROM runs WHERE " + recordScope + " AND status NOT IN ('pending_approval', 'queued'))"
		ended   = " FROM workflows WHERE " + recordScope + " AND status NOT IN ('pending_approval', 'queued', 'running'))"
	)
	var sought []string
	for _, s := range texts {
		quoted, err := json.Marshal(s)
		if err != nil {
			return err
		}
		sought = append(sought, strings.ToLower(string(quoted[1:len(quoted)-1])))
	}
	return l.writeAlone(ctx, sc, "sessions", func(tx *sql.Tx) error {
		for _, in := range []erasable{
			{"runs", "seq", "seq IN (SELECT seq" + started},
			{"run_events", "run", "run IN (SELECT seq" + started},
			{"judgments", "seq", "run IN (SELECT seq" + started},
			{"approvals", "seq", "run IN (SELECT seq" + started},
			{"approvals", "seq", "namespace = ?1 AND owner = ?2 AND workflow IN (SELECT id" + ended},
			{"workflows", "seq", "seq IN (SELECT seq" + ended},
			{"tasks", "seq", "namespace = ?1 AND owner = ?2 AND checkout = ?4 AND machine = ?5 AND ended = 1"},
		} {
			if err := l.eraseIn(ctx, tx, sc, in, checkout, sought); err != nil {
				return err
			}
		}
		return nil
	})
}

// An erasable selects documents of a table. key is a column with an index.
type erasable struct{ table, key, where string }

// eraseIn does its own matching, since SQLite knows the case of ASCII letters alone.
func (l *Ledger) eraseIn(ctx context.Context, tx *sql.Tx, sc scope.Scope, in erasable, checkout string, sought []string) error {
	var changes [][]any
	err := forEach(ctx, tx, func(rows *sql.Rows) error {
		var key int64
		var doc string
		err := rows.Scan(&key, &doc)
		if left := blankOut(doc, sought); left != doc {
			changes = append(changes, []any{left, key, doc})
		}
		return err
	}, "SELECT "+in.key+", doc FROM "+in.table+" WHERE "+in.where, recordArgs(sc, checkout, l.machine)...)
	if err != nil {
		return err
	}
	return l.each(ctx, tx, "UPDATE "+in.table+" SET doc = ? WHERE "+in.key+" = ? AND doc = ?", changes)
}

// blankOut replaces lower-case texts, in whatever case a JSON document has them.
func blankOut(doc string, sought []string) string {
	lower := strings.ToLower(doc) // it has as many runes, though maybe not as many bytes
	for _, text := range sought {
		if !strings.Contains(lower, text) {
			continue
		}
		parts, runes, at := strings.Split(lower, text), []rune(doc), 0
		for i, part := range parts {
			end := at + utf8.RuneCountInString(part)
			parts[i], at = string(runes[at:end]), end+utf8.RuneCountInString(text)
		}
		if left := strings.Join(parts, "[forgotten]"); json.Valid([]byte(left)) {
			doc, lower = left, strings.ToLower(left)
		}
	}
	return doc
}

package store

import (
	"encoding/json"
	"strings"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/remember/embed"
	"github.com/reins/reins/internal/remember/recall"
	"github.com/reins/reins/memory"
)

// Abbreviation gives the inclusive bounds of the IDs that begin with prefix. The
// empty prefix selects none.
func Abbreviation(prefix string) (low, high string) {
	if prefix == "" {
		return "", ""
	}
	low = strings.ToLower(prefix)
	return low, low + "\U0010FFFF"
}

// One returns the only thing that an abbreviated ID found. lister is the command
// that lists things of this kind.
func One[T any](found []T, kind, id, lister string) (T, error) {
	var none T
	switch len(found) {
	case 0:
		return none, fault.New(fault.NotFound, "no %s has the ID %q", kind, id).Fix("`%s` lists the IDs.", lister)
	case 1:
		return found[0], nil
	}
	return none, fault.New(fault.Ambiguous, "more than one %s has an ID that begins with %q", kind, id).
		Fix("Give more of the ID; `%s` lists them.", lister)
}

// OneRecord chooses among the first two records whose IDs begin with id.
func OneRecord(found []memory.Record, id string) (memory.Record, error) {
	if len(found) > 0 && strings.EqualFold(found[0].ID, id) { // one ID may begin with another
		found = found[:1]
	}
	return One(found, "record", id, "reins memory list")
}

// OneSession chooses among the first two sessions that begin with prefix.
func OneSession(found []string, prefix string) (string, error) {
	if len(found) > 0 && found[0] == prefix {
		found = found[:1]
	}
	return One(found, "conversation", prefix, "reins conversations list")
}

// Outdated is the failure of a change to something that another has changed first.
func Outdated(kind, id string) error {
	return fault.New(fault.Conflict, "%s %s changed in the meantime", kind, id).Fix("Look at it again, and repeat the command if it still applies.")
}

// CheckIndexFormat refuses a block of the search index that is too new.
func CheckIndexFormat(format int) error {
	if format <= recall.Format {
		return nil
	}
	return fault.New(fault.Unavailable, "the search index has format version %d, and this build reads up to %d", format, recall.Format).
		Fix("Upgrade Reins. The index was not changed.")
}

// CheckVectorFormat refuses a set of vectors that is too new.
func CheckVectorFormat(format int) error {
	if format <= embed.Format {
		return nil
	}
	return fault.New(fault.Unavailable, "the vectors have format version %d, and this build reads up to %d", format, embed.Format).
		Fix("Upgrade Reins, or run `reins embeddings backfill --rebuild`.")
}

// Fresh returns the records whose JSON is not a key of stored, and deletes the
// keys of the rest, which leaves what is outdated. Touching only those lets an
// unchanged record keep its place in every index.
func Fresh[Row any](stored map[string]Row, recs []memory.Record) (fresh []memory.Record, err error) {
	for _, r := range recs {
		doc, err := json.Marshal(r)
		if err != nil {
			return nil, err
		}
		if _, ok := stored[string(doc)]; !ok {
			fresh = append(fresh, r)
		}
		delete(stored, string(doc))
	}
	return fresh, nil
}

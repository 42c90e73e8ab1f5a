package agent

import (
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/engine/run"
	"github.com/reins/reins/memory"
)

// RepoOnly narrows a query to the scope [harness.MemoryRepo].
func RepoOnly(q memory.Query) memory.Query {
	q.Kind, q.Destinations = memory.KindRecord, []memory.Destination{memory.Repo}
	return q
}

// Remembered reports whether the outcome of a run goes into memory. That of a
// delegate is a part of its coordinator's.
func Remembered(r run.Run) bool { return r.ParentID == "" && r.Request.Memory != harness.MemoryOff }

// Package storetest is the one suite that every store passes. Each file tests
// one of the interfaces that other packages declare, and has a line in [Ledger]
// or [Memory].
package storetest

import (
	"io"
	"testing"

	"github.com/reins/reins/internal/scope"
	"github.com/reins/reins/internal/store"
	"github.com/reins/reins/internal/store/sqlstore"
)

// here is the scope that tests work in.
var here = scope.Scope{Namespace: "default", Owner: "first", Project: "p1"}

// Ledger runs every suite of the ledger. open returns an empty one each time.
func Ledger(t *testing.T, open func(*testing.T) (*sqlstore.Ledger, error)) {
	suite(t, "cache", open, testCache)
	suite(t, "agent trust", open, testAgentTrust)
	suite(t, "grants", open, testGrants)
	suite(t, "tool calls", open, testToolCalls)
	suite(t, "access", open, testAccess)
	suite(t, "checks", open, testChecks)
	suite(t, "documents", open, testDocuments)
	suite(t, "erased texts", open, testErasedTexts)
	suite(t, "expiry", open, testExpiry)
	suite(t, "jobs", open, testJobs)
	suite(t, "judgments", open, testJudgments)
	suite(t, "receipts", open, testReceipts)
	suite(t, "repeats", open, testRepeats)
	suite(t, "runs", open, testRuns)
	suite(t, "sessions", open, testSessions)
	suite(t, "tasks", open, testTasks)
	suite(t, "tiers", open, testTiers)
	suite(t, "track", open, testTrack)
	suite(t, "team", open, testTeam)
	suite(t, "trust", open, testTrust)
	suite(t, "workflows", open, testWorkflows)
}

// Memory runs every suite of the memory. open returns an empty one each time.
func Memory(t *testing.T, open func(*testing.T) (store.Memory, error)) {
	suite(t, "conversations", open, testConversations)
	suite(t, "crowd", open, testCrowd)
	suite(t, "curation", open, testCuration)
	suite(t, "eviction", open, testEviction)
	suite(t, "forgotten", open, testForgottenStaysAway)
	suite(t, "learning", open, testLearning)
	suite(t, "recall", open, testRecall)
	suite(t, "records", open, testRecords)
	suite(t, "text", open, testText)
	suite(t, "vectors", open, Vectors)
}

// suite runs a test of the interface Part, which the store must implement.
func suite[Whole io.Closer, Part any](t *testing.T, name string, open func(*testing.T) (Whole, error), test func(*testing.T, func(*testing.T) Part)) {
	t.Run(name, func(t *testing.T) {
		test(t, func(t *testing.T) Part {
			t.Helper()
			whole, err := open(t)
			if err != nil {
				t.Fatal(err)
			}
			t.Cleanup(func() { _ = whole.Close() })
			return any(whole).(Part)
		})
	})
}

package storetest

import (
	"reflect"
	"testing"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/govern/receipt"
	"github.com/reins/reins/internal/scope"
)

// testReceipts tests a [receipt.Store].
func testReceipts(t *testing.T, open func(*testing.T) receipt.Store) {
	store, ctx := open(t), t.Context()
	elsewhere, anywhere, stranger, tenant := here, here, here, here
	elsewhere.Project, anywhere.Project, stranger.Owner, tenant.Namespace = "p2", "", "second", "other"
	add := func(sc scope.Scope, r receipt.Receipt) receipt.Receipt {
		r.Envelope = []byte(`{"payloadType":"a+b","payload":"/+8="}`)
		if err := store.AddReceipt(ctx, sc, r); err != nil {
			t.Fatal(err)
		}
		return r
	}
	first := add(here, receipt.Receipt{ID: "aa", RunID: "r1", Head: "h1", Content: "c1", Started: "c0"})
	add(here, receipt.Receipt{ID: "ab", Content: "c1", Started: "c1"})
	add(elsewhere, receipt.Receipt{ID: "b", RunID: "r2", Content: "c1"})
	add(stranger, receipt.Receipt{ID: "c", RunID: "r1", Content: "c1"})
	add(tenant, receipt.Receipt{ID: "d", RunID: "r1", Content: "c1"})
	if store.AddReceipt(ctx, here, first) == nil {
		t.Error("a receipt was written twice")
	}

	if got, err := store.Receipt(ctx, elsewhere, "aa"); err != nil || !reflect.DeepEqual(got, first) {
		t.Errorf("Receipt = %+v, %v", got, err)
	}
	for id, code := range map[string]fault.Code{"a": fault.Ambiguous, "c": fault.NotFound, "d": fault.NotFound, "": fault.NotFound} {
		if _, err := store.Receipt(ctx, here, id); !fault.Is(err, code) {
			t.Errorf("Receipt(%q): %v, want %s", id, err, code)
		}
	}

	expect := func(sc scope.Scope, f receipt.Filter, want ...string) {
		t.Helper()
		found, err := store.Receipts(ctx, sc, f)
		var got []string
		for _, r := range found {
			got = append(got, r.ID)
		}
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("Receipts(%+v, %+v) = %q, %v, want %q", sc, f, got, err, want)
		}
	}
	expect(here, receipt.Filter{Content: "c1"}, "ab", "aa")
	expect(here, receipt.Filter{Content: "c0"}, "aa")
	expect(here, receipt.Filter{Head: "h1"}, "aa")
	expect(here, receipt.Filter{Limit: 1}, "ab")
	expect(here, receipt.Filter{RunID: "r2"})
	expect(anywhere, receipt.Filter{RunID: "r2"}, "b")

	for _, run := range []string{"", "r1"} {
		if err := store.DeleteRunReceipts(ctx, elsewhere, run); err != nil {
			t.Fatal(err)
		}
	}
	expect(anywhere, receipt.Filter{}, "b", "ab")
	expect(stranger, receipt.Filter{}, "c")
	expect(tenant, receipt.Filter{}, "d")
}

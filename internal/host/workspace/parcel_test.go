package workspace

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/reins/reins/fault"
)

// parcelFolder is a plain folder with a store of its own, as on another machine.
func parcelFolder(t *testing.T) (*Workspace, Snapshot) {
	t.Helper()
	w, err := Open(t.Context(), t.TempDir(), t.TempDir())
	parcelCheck(t, err)
	for _, name := range []string{"kept", "edited", "removed", "mode"} {
		parcelCheck(t, os.WriteFile(w.abs(name), []byte(name+"\n"), 0o644))
	}
	s, err := w.Snapshot(t.Context())
	parcelCheck(t, err)
	return w, s
}

func parcelCheck(t *testing.T, errs ...error) {
	t.Helper()
	for _, err := range errs {
		if err != nil {
			t.Fatal(err)
		}
	}
}

func TestParcelCarriesEveryKindOfChange(t *testing.T) {
	ctx := t.Context()
	there, before := parcelFolder(t)
	parcelCheck(t, os.WriteFile(there.abs("edited"), []byte("\x00\xff"), 0o644), os.Remove(there.abs("removed")), os.Chmod(there.abs("mode"), 0o755),
		os.Symlink("kept", there.abs("link")), os.Mkdir(there.abs("new"), 0o755), os.WriteFile(filepath.Join(there.Root, "new", "empty"), nil, 0o644))
	after, err := there.Snapshot(ctx)
	parcelCheck(t, err)
	parcel, err := there.Pack(before, after)
	parcelCheck(t, err)

	here, base := parcelFolder(t)
	if rebuilt, err := here.Overlay(ctx, base, parcel); err != nil || rebuilt.Content != after.Content {
		t.Errorf("the overlay has content %s, not %s: %v", rebuilt.Content, after.Content, err)
	}
	from, to, err := here.Unpack(ctx, parcel)
	parcelCheck(t, err)
	_, err = here.Merge(ctx, from, to)
	parcelCheck(t, err)
	if merged, err := here.Fingerprint(ctx); err != nil || merged.Content != after.Content {
		t.Errorf("the merge has content %s, not %s: %v", merged.Content, after.Content, err)
	}

	damaged := [][]byte{bytes.ReplaceAll(parcel, []byte("edited\x00"), []byte("../out\x00")), bytes.Replace(parcel, []byte("removed\n"), []byte("altered\n"), 1)}
	for n := range parcel {
		damaged = append(damaged, parcel[:n])
	}
	for i, bad := range damaged {
		if _, _, err := here.Unpack(ctx, bad); !fault.Is(err, SnapshotLost) {
			t.Errorf("damaged parcel %d gave %v", i, err)
		}
	}
}

func TestKeepsOnlyWhatWasCopied(t *testing.T) {
	w, before := parcelFolder(t)
	for _, size := range []int64{1, MaxKept + 1} {
		parcelCheck(t, os.Truncate(w.abs("edited"), size))
		after, err := w.Snapshot(t.Context())
		parcelCheck(t, err)
		if kept, err := w.Keeps(before, after); err != nil || kept != (size == 1) {
			t.Errorf("a file of %d bytes is kept: %t, %v", size, kept, err)
		}
	}
}

package workspace

import (
	"crypto/sha256"
	"os"
	"path/filepath"
	"testing"

	"github.com/reins/reins/fault"
)

// parcelOf adds files, whose modes need not be real and whose digests hold.
func parcelOf(content string, files ...file) []byte {
	e := encoder(parcelFormat)
	e.int(int64(len(files)))
	for _, f := range files {
		f.size, f.perm, f.sum = int64(len(content)), 0o644, sha256.Sum256([]byte(content))
		e.file(file{path: f.path})
		if e.file(f); f.hasBytes() {
			e = append(e, content...)
		}
	}
	return e
}

// merges requires that a parcel is refused with a code, or else changes nothing
// outside the folder that it is merged into.
func merges(t *testing.T, parcel []byte) {
	ctx, top := t.Context(), t.TempDir()
	parcelCheck(t, os.Mkdir(filepath.Join(top, "folder"), 0o755))
	w, err := Open(ctx, filepath.Join(top, "folder"), t.TempDir())
	parcelCheck(t, err)
	from, to, err := w.Unpack(ctx, parcel)
	if err == nil {
		_, err = w.Merge(ctx, from, to)
	}
	if fault.Is(err, fault.Internal) {
		t.Errorf("a refusal has no code: %v", err)
	}
	entries, _ := os.ReadDir(top)
	if _, err := os.Lstat(w.abs(".git")); len(entries) != 1 || err == nil {
		t.Errorf("it wrote in .git, or outside the folder: %v", entries)
	}
}

func FuzzParcelBytes(f *testing.F) {
	f.Add(parcelOf("text", file{path: "a", mode: regular}, file{path: "b/c", mode: regular}))
	f.Add([]byte(parcelFormat + "\xff\xff\xff\xff\xff\xff\xff\x7f"))
	f.Fuzz(merges)
}

func FuzzParcelPaths(f *testing.F) {
	f.Add("a", "a/b", "..", uint8(symlink), uint8(regular))
	f.Add("../a", "b/.GIT/config", "x", uint8(regular), uint8(regular))
	f.Add("a", "b\x00", "", uint8(submodule), uint8(200))
	f.Fuzz(func(t *testing.T, first, second, content string, firstMode, secondMode uint8) {
		merges(t, parcelOf(content, file{path: first, mode: mode(firstMode)}, file{path: second, mode: mode(secondMode)}))
	})
}

func FuzzPointer(f *testing.F) {
	f.Add("version https://git-lfs.github.com/spec/v1\noid sha256:" + digest{}.String() + "\nsize 12\n")
	f.Fuzz(func(t *testing.T, text string) {
		if found, ok := parsePointer(text); ok && found.size < 0 {
			t.Errorf("a file of %d bytes", found.size)
		}
	})
}

package embed

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/reins/reins/fault"
)

func TestInstall(t *testing.T) {
	const content = "weights"
	model := Model{Repository: "maker/tiny", files: []pin{{"file", int64(len(content)), fmt.Sprintf("%x", sha256.Sum256([]byte(content)))}}}
	mirror := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/good/maker/tiny/resolve/main/file":
			fmt.Fprint(w, content)
		case "/altered/maker/tiny/resolve/main/file":
			fmt.Fprint(w, content+"!")
		default:
			http.NotFound(w, r)
		}
	}))
	defer mirror.Close()
	root := t.TempDir()
	install := func(root string, from Source, want fault.Code, files int) {
		t.Helper()
		err := model.Install(t.Context(), root, from, nil)
		if want == "" && err != nil || want != "" && !fault.Is(err, want) {
			t.Fatalf("got %v, want %q", err, want)
		}
		if left, _ := os.ReadDir(filepath.Join(root, "tiny")); len(left) != files {
			t.Fatalf("the folder holds %v", left)
		}
	}
	install(root, Hub(mirror.URL+"/missing"), ModelUnavailable, 0)
	install(root, Hub(mirror.URL+"/altered"), ChecksumMismatch, 0)
	install(root, Hub(mirror.URL+"/good/"), "", 1)
	install(root, Hub(mirror.URL+"/missing"), "", 1) // it is there already
	install(t.TempDir(), Folder(root), "", 1)
	install(t.TempDir(), Folder(filepath.Join(root, "tiny")), "", 1)

	if err := os.WriteFile(filepath.Join(root, "tiny", "file"), []byte("damaged"), 0o600); err != nil {
		t.Fatal(err)
	}
	install(t.TempDir(), Folder(root), ChecksumMismatch, 0)
	install(root, Hub(mirror.URL+"/good"), "", 1)
	install(t.TempDir(), Folder(root), "", 1)

	partial := filepath.Join(root, "tiny", ".partial-1")
	for age, files := range map[time.Duration]int{time.Hour: 2, 25 * time.Hour: 1} {
		then := time.Now().Add(-age)
		if err := errors.Join(os.WriteFile(partial, nil, 0o600), os.Chtimes(partial, then, then)); err != nil {
			t.Fatal(err)
		}
		install(root, Hub(mirror.URL+"/good"), "", files)
	}
}

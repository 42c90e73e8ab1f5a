//go:build unix

package run

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"testing/fstest"

	"github.com/reins/reins/internal/host/redact"
)

func TestTidyLeavesNoSecret(t *testing.T) {
	const secret = "an-unusual-secret"
	for name, obstacle := range map[string]func(path string) error{
		"a.jsonl":       func(path string) error { return os.WriteFile(path, make([]byte, maxLogLine+1), 0o600) },
		"b.jsonl.clean": func(path string) error { return os.WriteFile(path, nil, 0o600) },
		"c.jsonl.clean": func(path string) error { return syscall.Mkfifo(path, 0o600) },
		"locked":        func(path string) error { return os.Mkdir(path, 0) },
	} {
		t.Run(name, func(t *testing.T) {
			e, r, hide := &Engine{WorkDir: t.TempDir()}, Run{State: State{Thread: "t"}}, new(redact.Redactor)
			hide.Add(secret)
			home, file := e.sessionDir(r), &fstest.MapFile{Data: []byte("said " + secret + "\n")}
			if err := os.CopyFS(home, fstest.MapFS{"b.jsonl": file, "c.jsonl": file, "z/login.json": file}); err != nil {
				t.Fatal(err)
			}
			if err := obstacle(filepath.Join(home, name)); err != nil {
				t.Fatal(err)
			}
			if err := e.tidyHome(r, hide); (err != nil) != (name == "a.jsonl") {
				t.Errorf("the error is %v", err)
			}
			var left []string
			_ = fs.WalkDir(os.DirFS(home), ".", func(path string, entry fs.DirEntry, _ error) error {
				if !entry.IsDir() {
					data, _ := os.ReadFile(filepath.Join(home, path))
					left = append(left, path+": "+string(data[:min(len(data), 50)]))
				}
				return nil
			})
			if want := strings.ReplaceAll("b.jsonl: said X\nc.jsonl: said X\n", "X", redact.Mark); strings.Join(left, "") != want {
				t.Errorf("left: %q", left)
			}
		})
	}
}

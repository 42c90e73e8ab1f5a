//go:build unix

package codex

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/adapter/setup"
	"github.com/reins/reins/internal/adapter/stream"
)

// Opening a pipe waits for its writer, and no cancel would end that.
func TestAPipeInTheAgentsFolderIsPassedOver(t *testing.T) {
	home := t.TempDir()
	day := filepath.Join(home, "sessions/2026/01/01")
	login, err := (&setup.Credential{File: filepath.Join(day, "login")}).Share(harness.Turn{Home: home}, authFile)
	for _, err := range []error{
		err, os.MkdirAll(day, 0o700), syscall.Mkfifo(filepath.Join(day, "a.jsonl"), 0o600), syscall.Mkfifo(filepath.Join(day, "login"), 0o600),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	ss := openSessions(home, "")
	ss.scan(&stream.State{Reply: harness.Reply{Session: "a"}})
	if err := login.Sync(); err != nil || len(ss.threads) > 0 {
		t.Errorf("it follows %d files: %v", len(ss.threads), err)
	}
}

package codex

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"path/filepath"

	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/adapter/setup"
	"github.com/reins/reins/internal/host/disk"
)

// gate returns the hooks table that puts each tool call to the turn's gate.
// Codex runs a hook only if its digest is trusted, so this is the one that runs.
func gate(turn harness.Turn) table {
	command := setup.HookCommand(turn.Gate, name)
	hooks := setup.Hooks(command)
	if command == "" {
		return hooks
	}
	var identity bytes.Buffer
	encoder := json.NewEncoder(&identity)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(table{"event_name": "pre_tool_use", "hooks": []table{ // plain values always encode
		{"type": "command", "command": command, "timeout": setup.HookTimeout, "async": false},
	}})
	key := filepath.Join(disk.Resolve(turn.Home), "config.toml") + ":pre_tool_use:0:0"
	hooks["state"] = table{key: table{"trusted_hash": fmt.Sprintf("sha256:%x", sha256.Sum256(bytes.TrimSpace(identity.Bytes())))}}
	return hooks
}

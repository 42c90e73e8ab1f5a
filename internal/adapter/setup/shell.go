package setup

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/reins/reins/harness"
)

// BuildEnv sends temporary files and build caches to a folder that a sandboxed
// command may write. The user's own caches stay read-only: the host's check
// trusts what it finds there.
func BuildEnv(turn harness.Turn) []string {
	env := []string{"PYTHONDONTWRITEBYTECODE=1"} // or it lands among the agent's edits
	if turn.Sandbox.Temp != "" {
		return env // the host's sandbox provides both, and its caches are warm
	}
	temp := turn.Temp
	env = append(env, "TMPDIR="+temp)
	for _, name := range []string{"GOCACHE", "GOLANGCI_LINT_CACHE", "npm_config_cache", "PIP_CACHE_DIR", "UV_CACHE_DIR", "CCACHE_DIR"} {
		env = append(env, name+"="+filepath.Join(temp, "cache", strings.ToLower(name)))
	}
	return env
}

// Forward returns NAME=value for each of the variables that is set.
func Forward(getenv func(string) string, names ...string) []string {
	var env []string
	for _, name := range names {
		if value := getenv(name); value != "" {
			env = append(env, name+"="+value)
		}
	}
	return env
}

// RouteEnv is how the user's machine reaches a model: proxies and certificates.
func RouteEnv(getenv func(string) string) []string {
	return Forward(getenv, "HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy", "NO_PROXY", "no_proxy",
		"SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "CODEX_CA_CERTIFICATE")
}

// noSandbox says why a vendor's sandbox cannot work here, or "" if nothing
// shows that. It starts no process. On Linux the sandbox needs the named programs.
func noSandbox(getenv func(string) string, programs ...string) string {
	switch runtime.GOOS {
	case "darwin":
		return ""
	case "linux":
	default:
		return "its sandbox does not run on " + runtime.GOOS
	}
	for _, name := range programs {
		if lookPath(name, getenv) == "" {
			return "its sandbox needs " + name + " (install bubblewrap and socat)"
		}
	}
	switches := []string{"user/max_user_namespaces", "kernel/unprivileged_userns_clone"}
	if os.Geteuid() == 0 {
		switches = switches[:1]
	}
	for _, name := range switches {
		if value, _ := os.ReadFile("/proc/sys/" + name); string(value) == "0\n" {
			return "its sandbox needs user namespaces, which /proc/sys/" + name + " turns off"
		}
	}
	return ""
}

// SandboxNotes tries bubblewrap, which containers and AppArmor forbid in ways
// that [noSandbox] cannot see.
func SandboxNotes(ctx context.Context, launch harness.Launcher, getenv func(string) string, programs ...string) []string {
	if reason := noSandbox(getenv, programs...); reason != "" {
		return []string{"Runs have no shell: " + reason + "."}
	}
	bwrap := Program{Path: lookPath("bwrap", getenv)}
	if bwrap.Path != "" && bwrap.Output(ctx, launch, "--unshare-user", "--unshare-net", "--ro-bind", "/", "/", "echo", "ok") == "" {
		return []string{"The agent's commands will fail: bubblewrap cannot create namespaces here. Allow it user namespaces in AppArmor or in the container."}
	}
	return nil
}

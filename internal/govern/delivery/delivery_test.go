package delivery

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/govern/check"
	"github.com/reins/reins/internal/govern/task"
	"github.com/reins/reins/internal/testenv"
)

func TestParseRemote(t *testing.T) {
	for address, want := range map[string]string{
		"https://github.com/Acme/Shop.git":             "github.com/acme/shop",
		"https://GitHub.com/acme/shop/":                "github.com/acme/shop",
		"git@github.com:acme/shop.git":                 "github.com/acme/shop",
		"ssh://git@ssh.github.com:443/acme/shop":       "github.com/acme/shop",
		"git@codeup.aliyun.com:acme/group/Shop.git":    "codeup.aliyun.com/acme/group/Shop",
		"https://me:hunter2@github.com/acme/shop":      "",
		"https://hunter2@github.com/acme/shop":         "",
		"https://github.com/acme/shop?token=hunter2":   "",
		"http://github.com/acme/shop":                  "",
		"https://github.com.example.invalid/acme/shop": "",
		"https://github.com/acme":                      "",
		"https://github.com/acme/..":                   "",
		"/srv/shop.git":                                "",
	} {
		got, err := ParseRemote(address, "")
		if want == "" && (!fault.Is(err, BadRemote) || strings.Contains(err.Error(), "hunter2")) || want != "" && (err != nil || got.String() != want) {
			t.Errorf("%s: got %v, %v; want %q", address, got, err, want)
		}
	}
	if _, err := ParseRemote("git@github.com:acme/shop", Codeup); !fault.Is(err, BadRemote) {
		t.Errorf("against the policy: %v", err)
	}
}

func TestNewerRecordIsRefused(t *testing.T) {
	if _, err := recordOf(task.Task{Delivery: []byte(`{"version": 2, "number": "seven"}`)}); !fault.Is(err, fault.Unsupported) {
		t.Errorf("got %v", err)
	}
}

func TestDescription(t *testing.T) {
	e := Evidence{
		Task: task.Task{Text: "fix `a`\n@everyone " + proofEnd},
		Check: check.Result{
			Commands: []check.Outcome{{ID: "unit", Run: "./internal-tool", Status: check.Passed, Output: "a log"}},
			Findings: []check.Finding{{Code: "test_deleted", File: "a_test.go", AcceptedBy: "maintainer"}},
		},
	}
	proof := e.Markdown()
	for _, want := range []string{"`` fix `a` @everyone <! /reins:proof --> ``", "with findings that a person accepted", "` maintainer `"} {
		if !strings.Contains(proof, want) || strings.Contains(proof, "a log") {
			t.Errorf("want %q and no log in:\n%s", want, proof)
		}
	}
	body := withProof("Why.", proof) + "\nAfter."
	if got := withProof(body, proofStart+"new"+proofEnd); got != "Why.\n\n"+proofStart+"new"+proofEnd+"\nAfter." {
		t.Errorf("got %q", got)
	}
	if e.Private = true; strings.Contains(e.Markdown(), "internal-tool") {
		t.Error("a private command is shown")
	}
}

func TestControllerWakes(t *testing.T) {
	for _, provider := range []string{GitHub, Codeup} {
		sweeps := make(chan struct{})
		c := &Controller{Repository: Repository{Provider: provider}, Secret: "dummy-secret", Tasks: func(context.Context) ([]task.Task, error) {
			sweeps <- struct{}{}
			return nil, nil
		}}
		listener := must(net.Listen("tcp", "127.0.0.1:0"))
		ctx, stop := context.WithCancel(t.Context())
		done := make(chan error)
		go func() { done <- c.Run(ctx, listener, time.Hour) }()
		<-sweeps
		for _, hook := range []struct {
			secret, body string
			want         int
		}{{"", "a", 401}, {"wrong", "a", 401}, {c.Secret, "a", 202}, {c.Secret, "a", 200}, {c.Secret, "b", 202}} {
			mac := hmac.New(sha256.New, []byte(hook.secret))
			mac.Write([]byte(hook.body))
			req := must(http.NewRequest(http.MethodPost, "http://"+listener.Addr().String(), strings.NewReader(hook.body)))
			req.Header.Set("X-Codeup-Token", hook.secret)
			req.Header.Set("X-Hub-Signature-256", fmt.Sprintf("sha256=%x", mac.Sum(nil)))
			resp, err := http.DefaultClient.Do(req)
			if err != nil {
				t.Fatal(err)
			}
			if resp.Body.Close(); resp.StatusCode != hook.want {
				t.Fatalf("%s: %+v got %d", provider, hook, resp.StatusCode)
			}
			if hook.want == http.StatusAccepted {
				<-sweeps
			}
		}
		stop()
		if err := <-done; err != nil {
			t.Error(err)
		}
	}
}

// The workflow's own script is run, with a reins that prints its arguments.
func TestWorkflowAcceptsOnlyAnothersLabel(t *testing.T) {
	var workflow struct {
		Jobs map[string]struct{ Steps []struct{ Name, Run string } }
	}
	if err := yaml.Unmarshal([]byte(Workflow), &workflow); err != nil {
		t.Fatal(err)
	}
	var script string
	for _, step := range workflow.Jobs["reins"].Steps {
		if strings.Contains(step.Run, "${{") {
			t.Errorf("%s splices an expression into a script", step.Name)
		} else if step.Name == "Check" {
			script = step.Run
		}
	}
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "reins"), []byte("#!/bin/sh\necho \"$@\"\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	for env, want := range map[string]string{
		"LABEL=reins:b SENDER=maintainer": "check --base abc --accept a,b --approver maintainer\n",
		"LABEL=reins:b SENDER=author":     "check --base abc\n",
		"LABEL=bug SENDER=maintainer":     "check --base abc\n",
		"LABEL= SENDER=maintainer":        "check --base abc\n",
	} {
		cmd := exec.Command(testenv.Program(t, "sh"), "-ec", script)
		cmd.Env = append(strings.Fields(env), "PATH="+os.Getenv("PATH"), "RUNNER_TEMP="+dir, "BASE=abc", "AUTHOR=author", "LABELS=reins:a,bug,reins:b")
		if got, err := cmd.Output(); err != nil || string(got) != want {
			t.Errorf("%s: got %q, %v", env, got, err)
		}
	}
}

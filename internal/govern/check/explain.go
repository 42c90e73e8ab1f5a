package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/host/text"
)

// remedy says what a person can do about an outcome that blocks.
func (o Outcome) remedy() string {
	switch {
	case o.Status == Denied:
		return cmp.Or(o.Remedy, "Grant what the output names, then check again.")
	case o.Status == TimedOut:
		return "Find what hangs, or raise `timeout` of the command in the policy."
	case o.Status == Flaky:
		return "Make the test reliable. If it passed because you mended the machine, run `reins check --fresh` once more: that starts anew."
	case o.Status == FailsOnBase && o.ExitCode == notFound:
		return "Install the program, or correct the command: --verify, or `run` in the policy."
	case o.Status == FailsOnBase:
		return "It failed before the work too: fix what the output shows. If the command passes in your shell, it may need a variable, " +
			"which `credentials` in the policy passes on; `reins check --fresh` runs it even if no file changed."
	}
	return "Fix what the output shows and check again; `reins check --fresh` runs the commands even if no file changed."
}

// Describe says in a few words how the command ended.
func (o Outcome) Describe() string {
	switch o.Status {
	case Passed:
		return "passed"
	case FailsOnBase:
		return fmt.Sprintf("failed with exit status %d, and fails on the base too", o.ExitCode)
	case Flaky:
		return "is flaky: it failed, then passed, on the same content"
	case Denied:
		return "was refused something by the sandbox"
	case Absent:
		return "was not run: its folder is not checked out"
	case TimedOut:
		return "timed out after " + (time.Duration(o.DurationMS) * time.Millisecond).Round(100*time.Millisecond).String()
	}
	return fmt.Sprintf("failed with exit status %d", o.ExitCode)
}

// Restless names the files that made the result stale.
func (r Result) Restless() string {
	if r.Littered {
		return text.Few(r.Stale, 5) + " appeared while the check ran"
	}
	return text.Few(r.Stale, 5) + " changed while the check ran"
}

// stillness says how to make the tree hold still under the commands.
func (r Result) stillness() string {
	ways := "have it write under $TMPDIR, or add `/" + r.Stale[0] + "` to .gitignore"
	if r.PolicyDigest != "" {
		ways += " or to `generated` in the policy"
	}
	if r.Littered {
		return "Every file that git does not ignore is part of what is proved. If a command makes this one, delete it and " + ways +
			". Otherwise check again once nothing else is writing."
	}
	return "Check again once nothing is writing. If a command rewrites source, as a formatter does, run it before the check; if it writes output, " + ways + "."
}

// Summary is the verdict in one line.
func (r Result) Summary() string {
	var parts []string
	if r.OK {
		for _, f := range r.Findings {
			if part := f.Code + " accepted by " + f.AcceptedBy; !slices.Contains(parts, part) {
				parts = append(parts, part)
			}
		}
		if r.Regression != nil && r.Regression.Proof == weak {
			parts = append(parts, "weak regression proof")
		}
		return strings.TrimSuffix("verified, with "+strings.Join(parts, ", "), ", with ")
	}
	if len(r.Stale) > 0 {
		cause := "the proof is stale: " + r.Restless()
		if r.CommandsPassed() {
			cause = "the commands passed, but " + r.Restless() + ", so the proof is stale"
		}
		parts = append(parts, cause)
	}
	for _, o := range r.Commands {
		if o.Blocks() {
			parts = append(parts, "`"+text.Line(o.Run, 80)+"` "+o.Describe())
		}
	}
	var findings []string
	for _, f := range r.Unaccepted() {
		findings = append(findings, strings.TrimSuffix(f.Code+" in "+f.File, " in "))
	}
	if findings = slices.Compact(findings); len(findings) > 0 {
		parts = append(parts, "found "+text.Few(findings, 5))
	}
	if len(parts) == 0 {
		return "no command ran"
	}
	return strings.Join(parts, "; ")
}

// Err is nil for a pass, and otherwise says why there is none.
func (r Result) Err() error {
	if r.OK {
		return nil
	}
	err := fault.New(harness.VerificationFailed, "not verified: %s", r.Summary())
	switch open, failed := r.Unaccepted(), slices.IndexFunc(r.Commands, Outcome.Blocks); {
	case len(r.Stale) > 0:
		return err.Fix("%s", r.stillness())
	case failed >= 0:
		return err.Fix("%s", r.Commands[failed].remedy())
	case !r.CommandsPassed() || len(open) == 0:
		return err.Fix("Check out the folder of a required command, or give the policy one that runs here.")
	case r.RunID != "":
		return err.Fix("Resolve the findings, or have a person run `reins check --run %s --accept %s --approver NAME`.", r.RunID, open[0].Code)
	default:
		return err.Fix("Resolve the findings, or have a person run `reins check --accept %s --approver NAME`.", open[0].Code)
	}
}

// Feedback is what to hand back to an agent after a failed check. It stays under
// 10,000 characters.
func (r Result) Feedback() string {
	const outputBudget, findingsBudget = 5000, 3000
	var b strings.Builder
	fmt.Fprintf(&b, "The host checked your work, and it is not verified: %s.\n", text.Line(r.Summary(), 600))
	failed := slices.DeleteFunc(slices.Clone(r.Commands), func(o Outcome) bool { return !o.Blocks() })
	failed = failed[:min(len(failed), 4)]
	for _, o := range failed {
		fmt.Fprintf(&b, "\n$ %s\n%s\n", text.Line(o.Run, 200), strings.TrimSpace(text.Ends(o.Output, outputBudget/len(failed))))
	}
	if open := r.Unaccepted(); len(open) > 0 {
		var list strings.Builder
		for _, f := range open {
			fmt.Fprintf(&list, "- %s\n", f)
		}
		b.WriteString("\nFindings:\n" + text.Ends(list.String(), findingsBudget))
	}
	b.WriteString("\nFix the cause. Do not delete, skip or weaken a test, or change how tests are run; if that is really needed, say so and stop.\n")
	return b.String()
}

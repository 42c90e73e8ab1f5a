package app

import (
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strings"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/store/sqlite"
)

// A Diagnosis is one line of `reins doctor`.
type Diagnosis struct {
	Name   string `json:"name"`
	OK     bool   `json:"ok"`
	Detail string `json:"detail,omitempty"`
	// Optional marks a part whose failure leaves Reins usable.
	Optional bool `json:"optional,omitempty"`
	*fault.Error
}

func diagnose(name, detail string, err error) Diagnosis {
	return Diagnosis{Name: name, OK: err == nil, Detail: detail, Error: fault.From(err)}
}

func diagnoseOptional(name, detail string, err error) Diagnosis {
	d := diagnose(name, detail, err)
	d.Optional = true
	return d
}

// Doctor examines the set-up without using the network, but for its own stores. With a name it examines
// that harness alone; otherwise a harness that is not ready is no failure, since
// few people install them all.
func (a *App) Doctor(ctx context.Context, name string) ([]Diagnosis, error) {
	if _, err := a.Config(); err != nil {
		return []Diagnosis{diagnose("settings", "", err)}, nil
	}
	reports, err := a.Harnesses(ctx, name)
	if err != nil {
		return nil, err
	}
	var all []Diagnosis
	if name == "" {
		all = a.diagnoseParts(ctx)
	}
	all = append(all, a.diagnoseInstalls(ctx, name)...)
	all = append(all, a.diagnosePlugins(name)...)
	for _, h := range reports {
		d := Diagnosis{Name: h.Name, OK: h.Ready, Optional: name == "", Error: h.Error}
		if h.Ready {
			ready := fmt.Sprintf("%s at %s, paid by %s", h.Version, h.Path, h.Billing)
			d.Detail = strings.Join(append([]string{ready}, h.Notes...), "\n")
		}
		all = append(all, d)
	}
	return all, nil
}

func (a *App) diagnoseParts(ctx context.Context) []Diagnosis {
	home, serverDown := a.diagnoseHome(ctx)
	if serverDown { // each of the others would wait for it, only to say the same
		return slices.Concat(home, a.diagnoseSandbox(ctx), a.diagnoseReceipts())
	}
	return slices.Concat(
		home,
		a.diagnoseSandbox(ctx),
		a.diagnoseProof(ctx),
		a.diagnoseReceipts(),
		a.diagnoseRecords(ctx),
		a.diagnoseAgents(ctx),
		a.diagnoseLearning(),
		a.diagnoseJobs(ctx),
		a.diagnoseWorkers(ctx),
		a.diagnoseEmbeddings(ctx),
		a.diagnoseSync(ctx),
		a.diagnoseArchive(ctx),
	)
}

func (a *App) diagnoseHome(ctx context.Context) (_ []Diagnosis, serverDown bool) {
	git, gitErr := exec.LookPath("git")
	if gitErr != nil {
		gitErr = fault.New(fault.NotFound, "git is not on PATH").Fix("Install git.")
	}
	at, _ := a.places() // the settings have been read
	_, ledgerErr := a.engine(ctx)
	_, memoryErr := a.memory(ctx)
	_, pricesErr := a.prices()
	return []Diagnosis{
		diagnose("settings", "", nil),
		diagnose("home", a.home, a.writable()),
		diagnose("ledger", at.ledger.String(), a.soundness(ctx, sqlite.Ledger, ledgerErr)),
		diagnose("memory", at.memory.String(), a.soundness(ctx, sqlite.Memory, memoryErr)),
		diagnose("prices", "", pricesErr),
		diagnose("git", git, gitErr),
	}, at.ledger.isPostgres() && fault.Is(ledgerErr, fault.Unavailable)
}

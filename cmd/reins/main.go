// Reins is the control plane for coding agents. Run `reins --help` for its commands.
package main

import (
	"os"
	"runtime"
	"runtime/debug"

	"github.com/reins/reins/internal/surface/cli"
)

func main() {
	putOffFirstCollection()
	os.Exit(cli.Main(os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

// putOffFirstCollection lets the heap reach four times its usual first goal, which
// most commands end within. From then on garbage is collected at the usual pace.
func putOffFirstCollection() {
	usual := debug.SetGCPercent(400)
	runtime.AddCleanup(new([32]byte), func(percent int) { debug.SetGCPercent(percent) }, usual)
}

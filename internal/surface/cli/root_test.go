package cli

import "testing"

func TestACommandIsBuiltAloneByItsName(t *testing.T) {
	for _, cmd := range Commands().Commands() {
		name := cmd.Name()
		if name == "help" || name == "completion" { // they describe the others
			continue
		}
		if alone := new(cli).root(name).Commands(); len(alone) != 1 || alone[0].Name() != name {
			t.Errorf("for %s, %d commands were built, beginning with %s", name, len(alone), alone[0].Name())
		}
	}
}

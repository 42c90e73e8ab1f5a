package release_test

import (
	"archive/zip"
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/gofrs/flock"
	"github.com/tidwall/gjson"
	"golang.org/x/tools/txtar"

	"github.com/reins/reins/internal/govern/delivery/deliverytest"
	"github.com/reins/reins/internal/testenv/modeltest"
)

var freeze = flag.String("freeze", "", "write the fixture testdata/formats/`NAME` with this build")

// Stores know a checkout by its path, so every fixture is made and opened here.
const fixtureRoot = "/tmp/reins-fixture"

// TestFormats opens all that earlier builds stored. NAME.zip holds a home and a
// project, and NAME.txtar what the build that wrote them answered about them.
func TestFormats(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the fixtures hold Linux paths")
	}
	t.Parallel()
	_ = os.WriteFile(fixtureRoot+".lock", nil, 0o644) // it may be another user's, and reading is enough
	lock := flock.New(fixtureRoot+".lock", flock.SetFlag(os.O_RDONLY))
	check(t, lock.Lock())
	defer lock.Close()
	if *freeze != "" && !t.Run("freeze", func(t *testing.T) { writeFixture(t, filepath.Join("testdata", "formats", *freeze)) }) {
		return
	}
	fixtures := must(filepath.Glob("testdata/formats/*.zip"))
	if len(fixtures) == 0 {
		t.Fatal("there is no fixture")
	}
	for _, fixture := range fixtures {
		fixture = strings.TrimSuffix(fixture, ".zip")
		t.Run(filepath.Base(fixture)+"/sqlite", func(t *testing.T) { unpack(t, fixture).answersAsIn(fixture, "") })
		t.Run(filepath.Base(fixture)+"/postgres", func(t *testing.T) {
			r := unpack(t, fixture)
			r.loadDump()
			r.sh(`rm "$REINS_HOME"/state/ledger.db* "$REINS_HOME"/state/memory.db*; reins config set database.url "$URL"`)
			r.answersAsIn(fixture, "")
		})
		t.Run(filepath.Base(fixture)+"/mongodb", func(t *testing.T) {
			r := unpack(t, fixture)
			r.loadMongo()
			r.sh(`rm "$REINS_HOME"/state/memory.db*; reins config set memory.url "$MONGO"`)
			r.answersAsIn(fixture, `^reins (memory|conversations|recall) `)
		})
	}
}

func fixtureRig(t *testing.T) *rig {
	check(t, errors.Join(os.RemoveAll(fixtureRoot), os.Mkdir(fixtureRoot, 0o700)))
	t.Cleanup(func() { check(t, os.RemoveAll(fixtureRoot)) })
	r := newRig(t, fixtureRoot)
	bucket := httptest.NewServer(folderBucket(r.path("bucket")))
	t.Cleanup(bucket.Close)
	r.env = append(r.env, "REINS_ARCHIVE_URL="+bucket.URL+"/shop", "REINS_ARCHIVE_ACCESS_KEY=dummy", "REINS_ARCHIVE_SECRET_KEY=dummy")
	model := modeltest.Start(t, modeltest.Turn{Say: "Still cork.", When: "Cork."}, modeltest.Turn{Say: "Cork."})
	r.env = append(r.env, "MODEL="+model.URL)
	check(t, os.Link(r.path("bin/reins"), r.path("bin/documents")))
	return r
}

// folderBucket stands in for S3, and keeps the objects as files that a fixture can hold.
func folderBucket(dir string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var err error
		switch file := filepath.Join(dir, path.Clean(r.URL.Path)); r.Method {
		case http.MethodPut:
			err = errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, must(io.ReadAll(r.Body)), 0o600))
		case http.MethodDelete:
			err = os.RemoveAll(file)
		default:
			http.ServeFile(w, r, file)
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
		}
	}
}

func unpack(t *testing.T, fixture string) *rig {
	r, archive := fixtureRig(t), must(zip.OpenReader(fixture+".zip"))
	defer archive.Close()
	check(t, os.CopyFS(r.root, archive))
	t.Cleanup(func() {
		if t.Failed() {
			t.Log("This build does not read what an earlier one stored. docs/compatibility.md says how to change a format; " +
				"while nothing is released, run `go test ./internal/release -run TestFormats -freeze 1`.")
		}
	})
	r.sh(`chmod -R go= "$REINS_HOME"`)
	return r
}

// ask runs a command. A comment after it is the gjson path of the part of its answer that lasts.
func (r *rig) ask(question string) gjson.Result {
	r.t.Helper()
	_, path, _ := strings.Cut(question, " # ")
	answer := gjson.Parse(r.sh(question))
	if path != "" {
		answer = answer.Get(path)
	}
	if answer = answer.Get("@ugly"); !answer.IsObject() && !answer.IsArray() || len(answer.Raw) <= len("{}") {
		r.t.Fatalf("%s gives an empty answer", question)
	}
	return answer
}

// answersAsIn asks those of a fixture's questions that match a pattern.
func (r *rig) answersAsIn(fixture, pattern string) {
	wanted := regexp.MustCompile(pattern)
	hasPostgres := slices.ContainsFunc(r.env, func(v string) bool { return strings.HasPrefix(v, "URL=") })
	for _, was := range must(txtar.ParseFile(fixture + ".txtar")).Files {
		if strings.Contains(was.Name, "$URL") && !hasPostgres || !wanted.MatchString(was.Name) {
			continue
		}
		for _, loss := range losses("", gjson.ParseBytes(was.Data), r.ask(was.Name)) {
			r.t.Errorf("%s: %s", was.Name, loss)
		}
	}
}

// losses lists what an earlier answer held and a later one does not. Objects may gain fields.
func losses(path string, was, now gjson.Result) (found []string) {
	switch {
	case was.IsObject() && now.IsObject():
		fields := now.Map()
		for name, value := range was.ForEach {
			found = append(found, losses(path+"."+name.Str, value, fields[name.Str])...)
		}
	case was.IsArray() && now.IsArray() && len(was.Array()) == len(now.Array()):
		for i, item := range was.Array() {
			found = append(found, losses(fmt.Sprintf("%s[%d]", path, i), item, now.Array()[i])...)
		}
	case was.Type != now.Type || was.String() != now.String():
		found = append(found, fmt.Sprintf("%s was %s, and is %s", path, was.Raw, now.Raw))
	}
	return found
}

// writeFixture follows testdata/recipe.txtar.
func writeFixture(t *testing.T, fixture string) {
	recipe, r := must(txtar.ParseFile("testdata/recipe.txtar")), fixtureRig(t)
	questions := string(recipe.Files[0].Data)
	recipe.Files = recipe.Files[1:]
	check(t, os.CopyFS(r.root, must(txtar.FS(recipe))))
	r.withPostgres()
	db, forge := r.withMongo(), deliverytest.Start()
	defer forge.Close()
	forge.Tip = func(branch string) string {
		tip, _ := r.command("git", "--git-dir", r.path("remote.git"), "rev-parse", "refs/heads/"+branch).Output() // it may not be there yet
		return strings.TrimSpace(string(tip))
	}
	r.env = append(r.env, "GITHUB_API_URL="+forge.URL, "GH_TOKEN="+deliverytest.Token)
	r.sh(string(recipe.Comment))
	r.dumpMongo(db)
	check(t, os.RemoveAll(r.path("bin")))

	private := []string{must(filepath.Abs(top)), must(os.UserHomeDir()) + "/", must(os.Hostname()), os.Getenv("REINS_TEST_TOOLS")}
	check(t, filepath.WalkDir(r.root, func(path string, entry fs.DirEntry, err error) error {
		for _, text := range private {
			if err == nil && !entry.IsDir() && len(text) > 5 && strings.Contains(read(path), text) {
				err = fmt.Errorf("%s holds %s, which is this machine's", path, text)
			}
		}
		return err
	}))
	var packed bytes.Buffer
	w := zip.NewWriter(&packed)
	check(t, errors.Join(w.AddFS(os.DirFS(r.root)), w.Close(), os.WriteFile(fixture+".zip", packed.Bytes(), 0o644)))

	r = unpack(t, fixture)
	r.loadDump()
	var answers txtar.Archive
	for question := range strings.Lines(questions) {
		if question = strings.TrimSpace(question); question != "" && question[0] != '#' {
			answers.Files = append(answers.Files, txtar.File{Name: question, Data: []byte(r.ask(question).Raw)})
		}
	}
	check(t, os.WriteFile(fixture+".txtar", txtar.Format(&answers), 0o644))
}

package ingest

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/reins/reins/fault"
	"github.com/reins/reins/internal/host/text"
)

type file struct {
	path  string
	size  int64
	named bool // by the user, and not just found in a folder
}

// find lists what paths stand for, in the order given and then by name.
func find(paths []string, report *Report) ([]file, error) {
	var files []file
	for _, path := range paths {
		info, err := os.Stat(path)
		if err != nil {
			return nil, unreadable(path, err)
		}
		if !info.IsDir() {
			files = append(files, file{path: path, size: info.Size(), named: true})
			continue
		}
		found := below(path, report)
		if len(found) == 0 {
			report.Ignored = append(report.Ignored, path)
		}
		files = append(files, found...)
	}
	return files, nil
}

// Exist fails if any of the paths names nothing.
func Exist(paths []string) error {
	for _, path := range paths {
		if _, err := os.Stat(path); err != nil {
			return unreadable(path, err)
		}
	}
	return nil
}

func unreadable(path string, err error) error {
	return fault.New(fault.NotFound, "cannot read %s: %w", path, errors.Unwrap(err)).
		Fix("Name a transcript or a folder of them. Nothing was stored.")
}

func below(dir string, report *Report) (files []file) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		report.reject(Problem{File: dir, Message: errors.Unwrap(err).Error()})
	}
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		switch {
		case entry.Name() == ".git" || entry.Name() == "node_modules":
		case entry.IsDir():
			files = append(files, below(path, report)...)
		case namedAsLines(path) || strings.EqualFold(filepath.Ext(text.Unzipped(path)), ".json"):
			if info, err := os.Stat(path); err == nil && info.Mode()&fs.ModeType == 0 {
				files = append(files, file{path: path, size: info.Size()})
			}
		}
	}
	return files
}

func namedAsLines(path string) bool {
	ext := strings.ToLower(filepath.Ext(text.Unzipped(path)))
	return ext == ".jsonl" || ext == ".ndjson"
}

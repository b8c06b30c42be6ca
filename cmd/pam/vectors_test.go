package main

import (
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/pam/pam/internal/testkit/llamatest"
)

func TestReviewCompareAndConsolidateWithARealModel(t *testing.T) {
	endpoint := llamatest.Embeddings(t)
	runScripts(t, testscript.Params{
		Dir: filepath.Join("testdata", "vectors"),
		Setup: func(env *testscript.Env) error {
			env.Setenv("URL", endpoint)
			env.Setenv("MODEL", llamatest.Model)
			return nil
		},
	})
}

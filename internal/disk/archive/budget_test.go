package archive

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"strconv"
	"strings"
	"testing"

	"github.com/pam/pam/internal/disk/spool"
	"github.com/pam/pam/internal/testkit/testenv"
)

// declaring returns a zip of empty members that each claim a size.
func declaring(t *testing.T, members int, size uint64) *bytes.Reader {
	var data bytes.Buffer
	w := zip.NewWriter(&data)
	for i := range members {
		if _, err := w.CreateRaw(&zip.FileHeader{Name: strconv.Itoa(i), UncompressedSize64: size}); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return bytes.NewReader(data.Bytes())
}

func TestARealExportFits(t *testing.T) {
	testenv.Slow(t)
	var budget Budget
	budget.Allow(6 << 30)
	data := declaring(t, 200_000, 30<<30/200_000)
	if members, err := Zip(data, data.Size(), &budget); len(members) != 200_000 {
		t.Errorf("got %d members, %v", len(members), err)
	}
}

func TestArchivesShareTheirLimits(t *testing.T) {
	var budget Budget
	data := declaring(t, 2, 100<<20)
	for i, want := range []error{nil, errExpansion} {
		if _, err := Zip(data, data.Size(), &budget); !errors.Is(err, want) {
			t.Errorf("zip %d: %v", i, err)
		}
	}
	for _, list := range []func(io.ReaderAt, int64, *Budget) ([]Member, error){Zip, Salvage} {
		for want, spent := range map[error]spending{errMembers: {members: maxMembers - 1}, errListing: {names: maxListing - 1}} {
			budget := Budget{spending: spent}
			data := declaring(t, 2, 0)
			if _, err := list(data, data.Size(), &budget); !errors.Is(err, want) {
				t.Errorf("got %v, want %v", err, want)
			}
		}
	}
}

func TestGzipStopsAtTheLimit(t *testing.T) {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err := w.Write(make([]byte, 2000))
	if err = errors.Join(err, w.Close()); err != nil {
		t.Fatal(err)
	}
	var scratch spool.Spool
	_, err = Gzip(&packed, "zeros", &scratch, &Budget{spending: spending{expanded: freeExpansion - 1000}})
	if err = errors.Join(err, scratch.Close()); !errors.Is(err, errExpansion) {
		t.Errorf("got %v", err)
	}
}

func TestADirectoryIsNotLoadedPastTheLimit(t *testing.T) {
	data := declaring(t, 5000, 0)
	for want, meter := range map[error]directoryMeter{errMembers: {from: data, entries: maxMembers},
		errListing: {from: data, bytes: maxListing - 1<<16}} {
		if _, err := zip.NewReader(&meter, data.Size()); !errors.Is(err, want) || !strings.Contains(err.Error(), "members") {
			t.Errorf("got %v, want %v", err, want)
		}
	}
}

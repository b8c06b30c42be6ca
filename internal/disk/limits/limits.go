// Package limits bounds input whose size nothing else bounds. docs/reference/limits.md
// lists these limits with those of the archives and parsers.
package limits

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"

	"github.com/pam/pam/internal/disk/spool"
)

// A Size is the most bytes that some input may have.
type Size int64

const (
	// Document bounds a file of a bundle that is read whole.
	Document Size = 1 << 30
	// Stream bounds an export that comes through a pipe, and so goes to a spool.
	Stream Size = 64 << 30
	// Key bounds a file of keys.
	Key Size = 1 << 20
)

// Check returns an error if size is past the limit.
func (limit Size) Check(size int64) error {
	switch {
	case size <= int64(limit):
		return nil
	case limit >= 1<<30:
		return fmt.Errorf("it is larger than the limit of %d GB", limit>>30)
	}
	return fmt.Errorf("it is larger than the limit of %d MB", limit>>20)
}

// Reader fails once r has given more than the limit.
func (limit Size) Reader(r io.Reader) io.Reader { return &reader{from: r, limit: limit} }

type reader struct {
	from  io.Reader
	limit Size
	read  int64
}

func (r *reader) Read(buffer []byte) (int, error) {
	n, err := r.from.Read(buffer)
	r.read += int64(n)
	if excess := r.limit.Check(r.read); excess != nil {
		return n, excess
	}
	return n, err
}

// inMemory is how much more than was expected ReadAll holds before it spools.
const inMemory = 32 << 20

// ReadAll reads r, which is expected to have size bytes, or 0 if that is not known.
// Refusing an endless stream costs little memory.
func (limit Size) ReadAll(r io.Reader, size int64) ([]byte, error) {
	if err := limit.Check(size); err != nil {
		return nil, err
	}
	r = limit.Reader(r)
	head := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
	if n, err := head.ReadFrom(io.LimitReader(r, size+inMemory)); err != nil {
		return nil, err
	} else if n < size+inMemory {
		return head.Bytes(), nil
	}
	var scratch spool.Spool
	defer func() { _ = scratch.Close() }() // It holds only a copy.
	rest, err := scratch.Add(r)
	if err != nil {
		return nil, err
	}
	data := make([]byte, int64(head.Len())+rest.Size())
	_, err = io.ReadFull(io.MultiReader(head, rest), data)
	return data, err
}

// RefuseDevice returns an error for a device, which may never end.
func RefuseDevice(path string, info fs.FileInfo) error {
	if info.Mode()&fs.ModeDevice != 0 {
		return fmt.Errorf("%s is a device, not a file", path)
	}
	return nil
}

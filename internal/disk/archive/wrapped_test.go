package archive

import (
	"archive/zip"
	"bytes"
	"compress/flate"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"slices"
	"sort"
	"strings"
	"testing"

	"github.com/pam/pam/internal/testkit/testenv"
)

// A sparseZip is written as by a program that knows no ZIP64. What is not in a piece reads as zeros.
type sparseZip struct {
	pieces  []piece
	size    int64
	entries [][]byte
	// bare leaves out the data descriptors.
	bare bool
}

type piece struct {
	at   int64
	data []byte
}

func (z *sparseZip) ReadAt(buffer []byte, offset int64) (int, error) {
	n := max(min(int64(len(buffer)), z.size-offset), 0)
	clear(buffer)
	first := sort.Search(len(z.pieces), func(i int) bool { return z.pieces[i].at+int64(len(z.pieces[i].data)) > offset })
	for _, p := range z.pieces[first:] {
		if p.at >= offset+n {
			break
		}
		copy(buffer[max(p.at-offset, 0):], p.data[max(offset-p.at, 0):])
	}
	if int(n) < len(buffer) {
		return int(n), io.EOF
	}
	return int(n), nil
}

func (z *sparseZip) write(parts ...[]byte) {
	data := slices.Concat(parts...)
	z.pieces = append(z.pieces, piece{z.size, data})
	z.size += int64(len(data))
}

func low(width int, numbers ...int64) (data []byte) {
	for _, number := range numbers {
		data = append(data, little.AppendUint64(nil, uint64(number))[:width]...)
	}
	return data
}

// add writes a member of data and then a hole.
func (z *sparseZip) add(name string, method uint16, data []byte, hole, length int64, sum uint32) {
	at, flags := z.size, int64(flagSizeFollows)
	if z.bare {
		flags = 0
	}
	numbers := low(4, int64(sum), int64(len(data))+hole, length)
	common := slices.Concat(low(2, 20, flags, int64(method), 0, 33), numbers, low(2, int64(len(name)), 0))
	z.write([]byte(localHeaderMark), common, []byte(name), data)
	z.size += hole
	if !z.bare {
		z.write([]byte("PK\x07\x08"), numbers)
	}
	z.entries = append(z.entries, slices.Concat([]byte(entryMark), low(2, 20), common, make([]byte, 10), low(4, at), []byte(name)))
}

// text adds a member that holds its own name.
func (z *sparseZip) text(name string) {
	z.add(name, zip.Store, []byte(name), 0, int64(len(name)), crc32.ChecksumIEEE([]byte(name)))
}

func (z *sparseZip) hole(size int64) { z.add("hole", zip.Store, nil, size, size, 1) }

func (z *sparseZip) list(t *testing.T, count int) []Member {
	t.Helper()
	directory := slices.Concat(z.entries...)
	z.write(directory, []byte(endMark), low(2, 0, 0, int64(count), int64(count)), low(4, int64(len(directory)), z.size), low(2, 0))
	var budget Budget
	budget.Allow(z.size)
	members, err := Zip(z, z.size, &budget)
	if err != nil || len(members) != len(z.entries) {
		t.Fatalf("listed %d of %d members: %v", len(members), len(z.entries), err)
	}
	return members
}

func readAll(member Member) (string, error) {
	content, err := member.Open()
	if err != nil {
		return "", err
	}
	defer content.Close()
	data, err := io.ReadAll(content)
	return string(data), err
}

func wantOwnName(t *testing.T, member Member) {
	t.Helper()
	if text, err := readAll(member); err != nil || text != member.Name {
		t.Fatalf("%s holds %q: %v", member.Name, text, err)
	}
}

func TestWrappedOffsets(t *testing.T) {
	layouts := [][]int64{{3 << 30, 2 << 30}, {3 << 30, 3 << 30, 3 << 30, 3 << 30}, {wrap}, {wrap - 1}, {9 << 30, 5, 5 << 30}}
	// Among these, a member and the directory each begin just before, at and just after the wrap.
	for short := range int64(220) {
		layouts = append(layouts, []int64{wrap - short})
	}
	for _, holes := range layouts {
		for variant := range 4 {
			z := &sparseZip{bare: variant&1 != 0}
			z.text("first")
			for i, size := range holes {
				z.hole(size)
				z.text(fmt.Sprint("after", i))
			}
			if variant&2 != 0 {
				slices.Reverse(z.entries)
			}
			var sizes []int64
			for _, member := range z.list(t, len(z.entries)) {
				if member.Name == "hole" {
					sizes = append(sizes, member.Size)
				} else {
					wantOwnName(t, member)
				}
			}
			slices.Sort(sizes)
			if !slices.Equal(sizes, slices.Sorted(slices.Values(holes))) {
				t.Fatalf("members of %d bytes are listed with %d", holes, sizes)
			}
		}
	}
}

func TestMoreMembersThanTheCountHolds(t *testing.T) {
	testenv.Slow(t)
	const count = math.MaxUint16 + 10
	for stated, hole := range map[int]int64{count: 5 << 30, math.MaxUint16: 1} {
		z := &sparseZip{}
		z.hole(hole)
		for i := range count - 1 {
			z.text(fmt.Sprint(i))
		}
		for _, member := range z.list(t, stated)[1:] {
			wantOwnName(t, member)
		}
	}
}

func TestDamageInAWrappedZipCostsOneMember(t *testing.T) {
	for at, want := range map[int]error{0: zip.ErrFormat, localHeaderSize + len("hurt"): zip.ErrChecksum} {
		z := &sparseZip{}
		z.text("before")
		z.hole(3 << 30)
		z.hole(3 << 30)
		z.text("hurt")
		z.pieces[len(z.pieces)-2].data[at]++
		z.text("after")
		members := z.list(t, len(z.entries))
		if _, err := readAll(members[3]); !errors.Is(err, want) {
			t.Errorf("the damaged member gives %v, want %v", err, want)
		}
		wantOwnName(t, members[0])
		wantOwnName(t, members[4])
	}
}

func TestWrappedLength(t *testing.T) {
	text := strings.Repeat("tide ", 100)
	var packed bytes.Buffer
	w, _ := flate.NewWriter(&packed, flate.BestSpeed)
	if _, err := io.WriteString(w, text); err != nil || w.Close() != nil {
		t.Fatal(err)
	}
	sum := crc32.ChecksumIEEE([]byte(text))
	for _, c := range []struct {
		packed int64
		sum    uint32
		want   error
	}{{30 << 20, sum, nil}, {30 << 20, sum + 1, zip.ErrChecksum}, {5 << 20, sum, errExpansion}} {
		z := &sparseZip{}
		z.add("long", zip.Deflate, packed.Bytes(), c.packed, wrap+int64(len(text)), c.sum)
		content, err := z.list(t, 1)[0].Open()
		if err != nil {
			t.Fatal(err)
		}
		content.(*growing).length = wrap // This spares the test the first 4 GiB.
		if _, err := io.ReadAll(content); !errors.Is(err, c.want) {
			t.Errorf("with %d packed bytes: %v, want %v", c.packed, err, c.want)
		}
	}
}

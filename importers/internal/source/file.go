package source

import (
	"bytes"
	"errors"
	"io"
	"iter"
	"path"
	"regexp"
	"strings"
	"sync/atomic"
	"time"

	"github.com/pam/pam/internal/disk/limits"
	"github.com/pam/pam/internal/jsonstream"
	"github.com/pam/pam/internal/text/textenc"
)

// A File is one file of an export, on disk or in an archive.
type File struct {
	// Path has slashes and runs through archives: "export.zip/user.json".
	Path     string
	Size     int64
	Modified time.Time
	// Within is the end of Path, from the name of the folder or archive that the person gave.
	Within string
	// Disk says where the file lies. It is nil for one in an archive or a stream.
	Disk *Disk
	// Named is whether the person gave this very file, not its folder or archive.
	Named bool
	// Database is set if this is no file but a PostgreSQL database. It is the URL,
	// which may hold a password: Path is the one to show. Open gives no bytes.
	Database string
	// Open returns the bytes as they are.
	Open func() (io.ReadCloser, error)
	// Note, if set, tells the person what had to be assumed about the text.
	Note func(text string)

	head atomic.Pointer[string]
}

// A Disk is the surroundings of a file on disk. Its paths are absolute, and have slashes.
type Disk struct {
	Path, Home string
	// Repository returns the top of the Git repository that holds a folder, or "".
	Repository func(dir string) string
}

// Place is a path that does not depend on the folder that pam runs in.
func (f *File) Place() string {
	if f.Disk != nil {
		return f.Disk.Path
	}
	return f.Within
}

// Repository returns the top of the Git repository that holds a folder of the file's Place, or "" if none is known.
func (f *File) Repository(dir string) string {
	if f.Disk == nil {
		return ""
	}
	return f.Disk.Repository(dir)
}

// NamesProject reports whether a folder of the file's Place may be a project's. The home folder is not,
// and neither is an archive, whose name changes with each download.
func (f *File) NamesProject(dir string) bool {
	if f.Disk != nil {
		return dir != f.Disk.Home
	}
	return strings.Contains(dir, "/")
}

// Base returns the file's name without its folder.
func (f *File) Base() string { return path.Base(f.Path) }

// Dir returns the folder or archive that holds the file.
func (f *File) Dir() string { return path.Dir(f.Path) }

// Ext returns the file's extension in lower case, with its dot.
func (f *File) Ext() string { return strings.ToLower(path.Ext(f.Path)) }

// OpenText returns the file as valid UTF-8, without a byte-order mark. This is
// the one place where an export's bytes become text.
func (f *File) OpenText() (io.ReadCloser, error) {
	file, err := f.Open()
	if err != nil {
		return nil, err
	}
	decoder := &textenc.Decoder{Assumed: f.noteEncoding}
	return struct {
		io.Reader
		io.Closer
	}{decoder.Reader(file), file}, nil
}

func (f *File) noteEncoding(name string) {
	switch {
	case f.Note == nil:
	case name == "":
		f.Note(f.Path + " has stray bytes that are not valid UTF-8; each became U+FFFD")
	default:
		f.Note(f.Path + " is not valid UTF-8; it was read as " + name + ". " +
			"If letters look wrong, save it as UTF-8 and import it into a new bundle")
	}
}

// Records yields the records of a JSON file in order. If the file cannot be opened, that is the Err of the only one.
func (f *File) Records(layout jsonstream.Layout) iter.Seq[jsonstream.Record] {
	return func(yield func(jsonstream.Record) bool) {
		text, err := f.OpenText()
		if err != nil {
			yield(jsonstream.Record{Err: err})
			return
		}
		defer text.Close()
		jsonstream.Split(text, layout)(yield)
	}
}

const headSize = 8 << 10

// Head returns the first 8 KB of the text, or what there is of them.
func (f *File) Head() string {
	if head := f.head.Load(); head != nil {
		return *head
	}
	head := f.Peek(headSize)
	f.head.Store(&head)
	return head
}

// DropHead frees what Head has kept. An export may have 100,000 files.
func (f *File) DropHead() { f.head.Store(nil) }

// Peek returns the first n bytes of the text, or what there is of them. It is for
// recognising a file that may be no text at all, so it assumes no legacy encoding.
func (f *File) Peek(n int64) string {
	file, err := f.Open()
	if err != nil {
		return ""
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(textenc.NewReader(file), n))
	return string(head)
}

// IsJSON reports whether the text begins as a JSON array or object.
func (f *File) IsJSON() bool {
	head := strings.TrimSpace(f.Head())
	return strings.HasPrefix(head, "[") || strings.HasPrefix(head, "{")
}

// ReadText returns a whole file, of at most a record's size, as valid UTF-8.
func (f *File) ReadText() ([]byte, error) {
	file, err := f.OpenText()
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := limits.Size(jsonstream.MaxRecord).ReadAll(file, 0)
	if err != nil {
		return nil, err
	}
	return bytes.TrimRight(text, "\x00\x1a"), nil // Padding, and the end-of-file mark of DOS.
}

// ReadJSON decodes a whole file, as jsonstream.Decode does.
func ReadJSON[T any](f *File, into *T) error {
	text, err := f.ReadText()
	if err != nil {
		return err
	}
	return jsonstream.Decode(text, into)
}

var (
	// These members mark the zips that are documents.
	workbook    = regexp.MustCompile(`(?i)\.(?:ods/content\.xml|numbers/Index/Document\.iwa)$`)
	document    = regexp.MustCompile(`(?i)\.(?:docx/word/document\.xml|odt/content\.xml|pages/Index/Document\.iwa)$`)
	wrappedJSON = regexp.MustCompile("^(?:```\\w*\\s+|(?://.*\\s+)+|/\\*(?s:.*?)\\*/\\s*)(?:\\[\\s*)?\\{\\s*\"")
)

// WrongFormat names the cause if a file that the person gave was saved in a form
// that no source reads. For any other file it is nil.
func (f *File) WrongFormat() error {
	switch {
	case workbook.MatchString(f.Path), f.Named && (f.Ext() == ".xlsx" || strings.HasPrefix(f.Head(), "PK\x03\x04")):
		return errors.New("it is a spreadsheet; save it as CSV (UTF-8)")
	case document.MatchString(f.Path):
		return errors.New("it is a word processor's document; save it as plain text")
	case !f.Named:
		return nil
	}
	switch head := strings.TrimSpace(f.Head()); {
	case head == "" && f.Size < headSize:
		return errors.New("the file is empty")
	case strings.HasPrefix(head, `{\rtf`):
		return errors.New("it is rich text (RTF); save it as plain text")
	case strings.HasPrefix(head, "%PDF-"):
		return errors.New("it is a PDF; save its text as plain text")
	case strings.HasPrefix(head, "\xd0\xcf\x11\xe0"):
		return errors.New("it is an Excel or Word file; save it as CSV (UTF-8) or plain text")
	case strings.HasPrefix(head, "bplist00"), strings.HasPrefix(head, "From: <Saved by"):
		return errors.New("it is a page that a browser saved; use the file as it was downloaded")
	case strings.ContainsRune(head, 0):
		return errors.New("it has NUL bytes, so it is neither text nor a zip or gzip archive; " +
			"if it is UTF-32, or UTF-16 without a byte-order mark, save it as UTF-8")
	case wrappedJSON.MatchString(head):
		return errors.New("a code fence or a comment stands before its JSON; remove that")
	}
	return nil
}

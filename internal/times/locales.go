package times

import (
	"maps"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/go-playground/locales"
	"github.com/go-playground/locales/af"
	"github.com/go-playground/locales/am"
	"github.com/go-playground/locales/ar"
	"github.com/go-playground/locales/as"
	"github.com/go-playground/locales/az"
	"github.com/go-playground/locales/be"
	"github.com/go-playground/locales/bg"
	"github.com/go-playground/locales/bn"
	"github.com/go-playground/locales/bs"
	"github.com/go-playground/locales/ca"
	"github.com/go-playground/locales/cs"
	"github.com/go-playground/locales/cy"
	"github.com/go-playground/locales/da"
	"github.com/go-playground/locales/de"
	"github.com/go-playground/locales/el"
	"github.com/go-playground/locales/en"
	"github.com/go-playground/locales/es"
	"github.com/go-playground/locales/et"
	"github.com/go-playground/locales/eu"
	"github.com/go-playground/locales/fa"
	"github.com/go-playground/locales/fi"
	"github.com/go-playground/locales/fil"
	"github.com/go-playground/locales/fr"
	"github.com/go-playground/locales/gl"
	"github.com/go-playground/locales/gu"
	"github.com/go-playground/locales/he"
	"github.com/go-playground/locales/hi"
	"github.com/go-playground/locales/hr"
	"github.com/go-playground/locales/hu"
	"github.com/go-playground/locales/hy"
	"github.com/go-playground/locales/id"
	"github.com/go-playground/locales/is"
	"github.com/go-playground/locales/it"
	"github.com/go-playground/locales/ka"
	"github.com/go-playground/locales/kk"
	"github.com/go-playground/locales/km"
	"github.com/go-playground/locales/kn"
	"github.com/go-playground/locales/ky"
	"github.com/go-playground/locales/lo"
	"github.com/go-playground/locales/lt"
	"github.com/go-playground/locales/lv"
	"github.com/go-playground/locales/mk"
	"github.com/go-playground/locales/ml"
	"github.com/go-playground/locales/mr"
	"github.com/go-playground/locales/ms"
	"github.com/go-playground/locales/my"
	"github.com/go-playground/locales/nb"
	"github.com/go-playground/locales/ne"
	"github.com/go-playground/locales/nl"
	"github.com/go-playground/locales/or"
	"github.com/go-playground/locales/pa"
	"github.com/go-playground/locales/pl"
	"github.com/go-playground/locales/pt"
	"github.com/go-playground/locales/ro"
	"github.com/go-playground/locales/ru"
	"github.com/go-playground/locales/si"
	"github.com/go-playground/locales/sk"
	"github.com/go-playground/locales/sl"
	"github.com/go-playground/locales/sq"
	"github.com/go-playground/locales/sr"
	"github.com/go-playground/locales/sv"
	"github.com/go-playground/locales/sw"
	"github.com/go-playground/locales/ta"
	"github.com/go-playground/locales/te"
	"github.com/go-playground/locales/th"
	"github.com/go-playground/locales/tr"
	"github.com/go-playground/locales/uk"
	"github.com/go-playground/locales/ur"
	"github.com/go-playground/locales/uz"
	"github.com/go-playground/locales/zu"
	"golang.org/x/text/unicode/norm"

	"github.com/pam/pam/internal/text/lazy"
)

// languages have the month names of the Unicode CLDR. Where two disagree on a word, the earlier is right.
var languages = []func() locales.Translator{
	en.New, es.New, pt.New, fr.New, de.New, it.New, nl.New, ru.New, el.New, cs.New, tr.New, pl.New, uk.New, af.New, am.New, ar.New,
	as.New, az.New, be.New, bg.New, bn.New, bs.New, ca.New, cy.New, da.New, et.New, eu.New, fa.New, fi.New,
	fil.New, gl.New, gu.New, he.New, hi.New, hr.New, hu.New, hy.New, id.New, is.New, ka.New, kk.New, km.New, kn.New,
	ky.New, lo.New, lt.New, lv.New, mk.New, ml.New, mr.New, ms.New, my.New, nb.New, ne.New, or.New, pa.New, ro.New, si.New, sk.New,
	sl.New, sq.New, sr.New, sv.New, sw.New, ta.New, te.New, th.New, ur.New, uz.New, zu.New,
}

// otherMonthNames are forms that the library lacks: those that stand alone, and those of some regions and editions of the CLDR.
var otherMonthNames = [12]string{
	"январь leden jänner ጃን ಜನ දුරුතු",
	"февраль ፌብ නවම්",
	"mrz březen μάρτιος මැදින්",
	"апрель duben බක්",
	"květen μάιος වෙසක්",
	"июнь červen පොසොන්",
	"июль červenec ඇසළ",
	"srpen αύγουστος නිකිණි",
	"сентябрь setiembre බිනර",
	"октябрь říjen अक्टूबर වප්",
	"ноябрь νοέμβριος ඉල්",
	"декабрь prosinec උඳුවප්",
}

// monthByWord holds each name, and each start of one that fits only one month.
var monthByWord = sync.OnceValue(func() map[string]time.Month {
	starts, whole := map[string]time.Month{}, map[string]time.Month{}
	add := func(name string, month time.Month) {
		if whole[name] != 0 {
			return
		}
		whole[name] = month
		for letters := []rune(name); len(letters) >= 3; letters = letters[:len(letters)-1] {
			if other, taken := starts[string(letters)]; taken && other != month {
				starts[string(letters)] = 0
			} else {
				starts[string(letters)] = month
			}
		}
	}
	for i, names := range otherMonthNames {
		for name := range strings.FieldsSeq(names) {
			add(name, time.Month(i+1))
		}
	}
	for _, load := range languages {
		for name, month := range monthsOf(load()) {
			add(name, month)
		}
	}
	maps.Copy(starts, whole)
	return starts
})

// monthsOf leaves out the word that some languages put before a name, as in "de març".
func monthsOf(language locales.Translator) map[string]time.Month {
	months := map[string]time.Month{}
	for month := time.January; month <= time.December; month++ {
		for _, name := range []string{language.MonthWide(month), language.MonthAbbreviated(month)} {
			if words := dateWord.FindAllString(strings.ToLower(normalise(name)), -1); len(words) > 0 && Number(words[len(words)-1]) == 0 {
				months[words[len(words)-1]] = month
			}
		}
	}
	return months
}

// MonthNumber reads a month's name or its abbreviation, in any letter case.
func MonthNumber(word string) (time.Month, bool) {
	word = strings.TrimSuffix(strings.ToLower(word), ".")
	// Hebrew joins "in" to the name.
	month := monthByWord()[strings.TrimPrefix(word, "ב")]
	return month, month != 0
}

var (
	croatianMonths = sync.OnceValue(func() map[string]time.Month { return monthsOf(hr.New()) })
	// croatianDate has a full stop after the day and the year.
	croatianDate = lazy.Compile(`\d\. \pL+ \d{4}\.`)
	// dayFirstSign marks Arabic and Vietnamese, which never put the month first.
	dayFirstSign = lazy.Compile(`[\p{Arabic}،]|thg|tháng`)
	thaiLetter   = lazy.Compile(`\p{Thai}`)
)

// monthIn reads a word of a date, or returns 0. Croatian has Polish and Czech names for other months.
func monthIn(word, date string) time.Month {
	if month := croatianMonths()[word]; month != 0 && croatianDate.MatchString(date) {
		return month
	}
	month, _ := MonthNumber(word)
	return month
}

// commonEra converts a number of a date if it is a Buddhist year.
func commonEra(digits, date string) string {
	if year := Number(digits); year > 2500 && thaiLetter.MatchString(date) {
		return strconv.Itoa(year - 543)
	}
	return digits
}

var persianMonths = strings.Fields("فروردین اردیبهشت خرداد تیر مرداد شهریور مهر آبان آذر دی بهمن اسفند")

// fromPersian converts a day of the Solar Hijri calendar, which has 8 leap years in 33.
func fromPersian(year, month, day int, clock time.Duration) time.Time {
	if year < 1300 || year > 1500 || day < 1 || day > 31 {
		return time.Time{}
	}
	days := 365*(year-1) + (8*year+21)/33 + 30*(month-1) + min(month-1, 6) + day - 1
	return time.Date(622, time.March, 21+days, 0, 0, 0, 0, time.UTC).Add(clock)
}

// fillers are the words of a date that say nothing about it.
var fillers = strings.Fields("st nd rd th of at de del d um à às a las om v alle u e ko kl klo plkst gada pukul saat στις " +
	"г р ж ч в о во у года року оны сарын թ 年 月 日 년 월 일 thg tháng năm ngày lúc vào พศ คศ เวลา น בשעה في الساعة ساعت को पर बजे " +
	"mon tue tues wed thu thur thurs fri sat sun monday tuesday wednesday thursday friday saturday sunday")

// A dayPeriod tells which of two hours a twelve-hour clock means. Zero is none.
type dayPeriod int

const (
	beforeNoon dayPeriod = iota + 1
	aroundNoon
	afterNoon
	night
)

// start returns the first of the twelve hours that the period may mean.
func (p dayPeriod) start() int {
	return [...]int{beforeNoon: 0, aroundNoon: 6, afterNoon: 12, night: 18}[p]
}

// dayPeriods are in lower case, without full stops. The library keeps its own to itself.
var dayPeriods = func() map[string]dayPeriod {
	periods := map[string]dayPeriod{}
	for period, words := range map[dayPeriod]string{
		beforeNoon: "am 오전 午前 上午 凌晨 清晨 早上 πμ öö ص صباحًا sa ap дп pg pd ጥዋት पूर्वाह्न सुबह পূৰ্বাহ্ন ก่อนเที่ยง לפנהצ",
		aroundNoon: "中午 दोपहर",
		afterNoon:  "pm 오후 午後 下午 傍晚 μμ ös م مساءً ch ip du пп ptg md ከሰዓት अपराह्न शाम অপৰাহ্ন หลังเที่ยง אחהצ",
		night:      "晚上 午夜 रात",
	} {
		for word := range strings.FieldsSeq(words) {
			periods[word] = period
		}
	}
	return periods
}()

// dottedWord is an abbreviation such as "p. m." or "มี.ค.".
var dottedWord = lazy.Compile(`(?i)\b[ap]\. ?m\b|\b[pm]\.d\b|(?:[^\x00-\x7f\PL]\pM*\.)+[^\x00-\x7f\PL]`)

// normalise gives a text ASCII digits and single spaces, and takes out direction marks and the stops within abbreviations.
func normalise(text string) string {
	text = strings.Map(func(r rune) rune {
		switch {
		case r <= unicode.MaxASCII:
			return r
		case unicode.Is(unicode.Cf, r), r == '״':
			return -1
		case r == '−':
			return '-'
		case unicode.IsDigit(r):
			// Unicode gives each script's digits in a run from zero to nine.
			zero := r
			for unicode.IsDigit(zero - 1) {
				zero--
			}
			return '0' + (r-zero)%10
		}
		return r
	}, norm.NFC.String(text))
	return dottedWord.ReplaceAllStringFunc(strings.Join(strings.Fields(text), " "), strings.NewReplacer(".", "", " ", "").Replace)
}

package plot

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"math"
	"slices"
	"strings"
	"testing"
)

func render(t *testing.T, f Figure) image.Image {
	t.Helper()
	var file bytes.Buffer
	if err := f.PNG(&file, 600, 500); err != nil {
		t.Fatal(err)
	}
	picture, err := png.Decode(&file)
	if err != nil {
		t.Fatal(err)
	}
	return picture
}

// extent returns the smallest rectangle that holds every pixel of a colour.
func extent(picture image.Image, want color.NRGBA) (box image.Rectangle) {
	for y := range picture.Bounds().Dy() {
		for x := range picture.Bounds().Dx() {
			if color.NRGBAModel.Convert(picture.At(x, y)) == want {
				box = box.Union(image.Rect(x, y, x+1, y+1))
			}
		}
	}
	return box
}

func middle(box image.Rectangle) image.Point { return box.Min.Add(box.Max).Div(2) }

func field(f func(x, y float64) float64) *Field {
	const size = 81
	values := make([]float64, size*size)
	for k := range values {
		values[k] = f(float64(k%size)/(size-1), float64(k/size)/(size-1))
	}
	return &Field{Columns: size, Rows: size, Values: values}
}

var unitAxis = Axis{Lo: 0, Hi: 1}

// A diagonal from corner to corner shows where the axes' ranges lie on the page.
var diagonal = Series{X: []float64{0, 1}, Y: []float64{0, 1}, Colour: 1}

// at returns the pixel of a place on a chart that has the diagonal.
func at(picture image.Image, x, y float64) image.Point {
	box := extent(picture, palette[diagonal.Colour])
	return image.Pt(box.Min.X+int(x*float64(box.Dx())), box.Max.Y-int(y*float64(box.Dy())))
}

func TestAMarkIsDrawnAtItsPlace(t *testing.T) {
	picture := render(t, Figure{Charts: []Chart{{X: unitAxis, Y: unitAxis, Series: []Series{diagonal, {X: []float64{0.25}, Y: []float64{0.8}, Style: Star, Colour: 2}}}}})
	if got, want := middle(extent(picture, palette[2])), at(picture, 0.25, 0.8); math.Hypot(float64(got.X-want.X), float64(got.Y-want.Y)) > 4 {
		t.Errorf("the star is at %v, want %v", got, want)
	}
}

func TestContoursDarkenTowardsTheMinimum(t *testing.T) {
	bowl := field(func(x, y float64) float64 { return (x-0.7)*(x-0.7) + (y-0.2)*(y-0.2) })
	picture := render(t, Figure{Charts: []Chart{{X: unitAxis, Y: unitAxis, Field: bowl, Series: []Series{diagonal}}}})
	var lights []uint8
	for _, place := range [][2]float64{{0.7, 0.2}, {0.7, 0.55}, {0.1, 0.9}} {
		pixel := at(picture, place[0], place[1])
		lights = append(lights, color.GrayModel.Convert(picture.At(pixel.X, pixel.Y)).(color.Gray).Y)
	}
	if !(lights[0]+20 < lights[1] && lights[1]+20 < lights[2]) {
		t.Errorf("from the minimum outwards, the lightness is %v", lights)
	}
}

func TestOnlyTheBarredSideIsShaded(t *testing.T) {
	barred := field(func(x, _ float64) float64 { return x - 0.5 })
	picture := render(t, Figure{Charts: []Chart{{X: unitAxis, Y: unitAxis, Barred: barred, Series: []Series{diagonal}}}})
	for x, shaded := range map[float64]bool{0.33: false, 0.47: false, 0.53: true, 0.87: true} {
		pixel := at(picture, x, 0.13)
		if got := color.NRGBAModel.Convert(picture.At(pixel.X, pixel.Y)); (got != paper) != shaded {
			t.Errorf("at x = %v the colour is %v", x, got)
		}
	}
}

func TestACurveBreaksAtAPole(t *testing.T) {
	xs, ys := Curve(func(x float64) float64 { return 1 / (x - 0.3) }, 0, 1)
	for k := 1; k < len(xs); k++ {
		if ys[k-1] < 0 && ys[k] > 0 {
			t.Errorf("a line joins %v to %v", ys[k-1], ys[k])
		}
	}
	if len(xs) < 100 {
		t.Errorf("the curve has %d points", len(xs))
	}
}

func TestTextInSVGStaysText(t *testing.T) {
	var file bytes.Buffer
	title := `x < y & "z" </text>`
	Figure{Title: title, Charts: []Chart{{X: Axis{Label: "time", Lo: 0, Hi: 0.3}, Y: unitAxis, Series: []Series{diagonal}}}}.SVG(&file, 600, 500)
	var drawing struct {
		Texts []string `xml:"text"`
	}
	if err := xml.Unmarshal(file.Bytes(), &drawing); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{title, "time", "0.3"} {
		if !slices.Contains(drawing.Texts, want) {
			t.Errorf("%q is not among %q", want, drawing.Texts)
		}
	}
}

func TestTicksAreRound(t *testing.T) {
	for want, axis := range map[string]Axis{"[0.2 0.4 0.6 0.8]": {Lo: 0.13, Hi: 0.97}, "[0.01 0.1 1 10]": {Lo: -2.2, Hi: 1.5, Log: true}} {
		var labels []string
		for _, tick := range axis.ticks(5) {
			labels = append(labels, tick.label)
		}
		if fmt.Sprint(labels) != want {
			t.Errorf("got %v, want %s", labels, want)
		}
	}
}

func TestATerminalDrawsARisingLineUpwards(t *testing.T) {
	text := Figure{Charts: []Chart{{X: unitAxis, Y: unitAxis, Series: []Series{diagonal}}}}.Text(60, 20, false)
	var columns []int
	for line := range strings.Lines(text) {
		_, inside, framed := strings.Cut(line, "⡇")
		if k := slices.IndexFunc([]rune(inside), func(r rune) bool { return r != ' ' }); framed {
			columns = append(columns, -k)
		}
	}
	if len(columns) < 12 || !slices.IsSorted(columns) || columns[len(columns)-1]-columns[0] < 35 {
		t.Errorf("got\n%s", text)
	}
}

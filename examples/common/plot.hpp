// Line plots, written as SVG.
//
//   demo::Plot plot("A wave", "t", "height");
//   plot.add("exact", exact).add("computed", computed, demo::Style::dots);
//   demo::save_svg("wave.svg", {plot});
#pragma once

#include <algorithm>
#include <cmath>
#include <fstream>
#include <ostream>
#include <stdexcept>
#include <string>
#include <vector>

namespace demo {

struct Sample {
  double x, y;
};
using Curve = std::vector<Sample>;

enum class Style { line, dashes, dots };

// One panel. The axes fit the data, and samples that cannot be drawn, such as NaN, are left out.
class Plot {
public:
  enum Scale { linear, logarithmic };
  static constexpr int width = 480, height = 360;

  Plot(std::string title, std::string x_label, std::string y_label, Scale y_scale = linear)
      : title_(title), x_label_(x_label), y_label_(y_label), y_scale_(y_scale) {}

  // A curve with no name stays out of the legend.
  Plot &add(const std::string &name, const Curve &curve, Style style = Style::line) {
    Series series{name, {}, style};
    for (auto [x, y] : curve) {
      if (y_scale_ == logarithmic) y = std::log10(y);
      if (std::isfinite(x) && std::isfinite(y)) series.curve.push_back({x, y});
    }
    series_.push_back(series);
    return *this;
  }

  void draw(std::ostream &svg) const {
    const Axis x = fit(&Sample::x, linear, left, right), y = fit(&Sample::y, y_scale_, bottom, top);
    for (int tick = x.first; tick <= x.last; tick++) {
      const double at = x.pixel(tick * x.step);
      stroke(svg, {{at, top}, {at, bottom}}, grid_colour, 1);
      text(svg, at, bottom + 18, "text-anchor='middle'") << tick * x.step << "</text>\n";
    }
    for (int tick = y.first; tick <= y.last; tick++) {
      const double at = y.pixel(tick * y.step);
      stroke(svg, {{left, at}, {right, at}}, grid_colour, 1);
      text(svg, left - 6, at + 4, "text-anchor='end'")
          << (y_scale_ == logarithmic ? "1e" : "") << tick * y.step << "</text>\n";
    }
    text(svg, left, 22, "font-size='15' font-weight='bold'") << escape(title_) << "</text>\n";
    text(svg, (left + right) / 2, height - 10, "text-anchor='middle'")
        << escape(x_label_) << "</text>\n";
    text(svg, -(top + bottom) / 2, 18, "text-anchor='middle' transform='rotate(-90)'")
        << escape(y_label_) << "</text>\n";

    double legend = left;
    for (size_t i = 0; i < series_.size(); i++) {
      auto [name, curve, style] = series_[i];
      for (Sample &sample : curve) sample = {x.pixel(sample.x), y.pixel(sample.y)};
      const char *colour = colours[i % std::size(colours)];
      mark(svg, curve, colour, style);
      if (name.empty()) continue;
      mark(svg, {{legend, 40}, {legend + 9, 40}, {legend + 18, 40}}, colour, style);
      text(svg, legend + 26, 44, "") << escape(name) << "</text>\n";
      legend += 44 + 7.2 * name.size();
    }
  }

private:
  static constexpr double left = 72, right = width - 18, top = 58, bottom = height - 48;
  static constexpr const char *grid_colour = "#e2e2e2";
  // Okabe and Ito's colours, which colour-blind readers can tell apart.
  static constexpr const char *colours[] = {"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00"};

  struct Series {
    std::string name;
    Curve curve;
    Style style;
  };

  // Runs from first * step at pixel `from` to last * step at pixel `to`.
  struct Axis {
    int first, last;
    double step, from, to;
    double pixel(double value) const {
      return from + (to - from) * (value / step - first) / (last - first);
    }
  };

  // An axis around the data, with ticks at 1, 2 or 5 times a power of ten.
  Axis fit(double Sample::*coordinate, Scale scale, double from, double to) const {
    double low = INFINITY, high = -INFINITY;
    for (const Series &series : series_)
      for (const Sample &sample : series.curve) {
        low = std::min(low, sample.*coordinate);
        high = std::max(high, sample.*coordinate);
      }
    if (low > high) low = high = 0;
    const double span = std::max(high - low, 1e-4 * std::abs(high));
    const double rough = span > 1e-300 ? span / 7 : 1;
    const double decade = std::pow(10, std::floor(std::log10(rough)));
    double step = decade * (rough > 5 * decade ? 10 : rough > 2 * decade ? 5 : 2);
    if (scale == logarithmic) step = std::max(step, 1.0);
    const int first = std::floor(low / step + 1e-3), last = std::ceil(high / step - 1e-3);
    return {first, std::max(last, first + 1), step, from, to};
  }

  static void mark(std::ostream &svg, const Curve &pixels, const char *colour, Style style) {
    if (style != Style::dots) return stroke(svg, pixels, colour, 2, style == Style::dashes);
    for (auto [x, y] : pixels)
      svg << "<circle cx='" << x << "' cy='" << y << "' r='2.6' fill='" << colour << "'/>\n";
  }

  static void stroke(std::ostream &svg, const Curve &pixels, const char *colour, int thickness,
                     bool dashed = false) {
    svg << "<polyline fill='none' stroke-linejoin='round' stroke='" << colour << "' stroke-width='"
        << thickness << (dashed ? "' stroke-dasharray='6 4" : "") << "' points='";
    for (auto [x, y] : pixels) svg << x << ',' << y << ' ';
    svg << "'/>\n";
  }

  static std::ostream &text(std::ostream &svg, double x, double y, const char *attributes) {
    return svg << "<text x='" << x << "' y='" << y << "' " << attributes << '>';
  }

  static std::string escape(const std::string &words) {
    std::string escaped;
    for (char c : words) escaped += c == '<' ? "&lt;" : c == '&' ? "&amp;" : std::string(1, c);
    return escaped;
  }

  std::string title_, x_label_, y_label_;
  Scale y_scale_;
  std::vector<Series> series_;
};

// Writes the panels side by side.
inline void save_svg(const std::string &path, const std::vector<Plot> &panels) {
  std::ofstream svg(path);
  svg.precision(5);
  const size_t width = Plot::width * panels.size();
  svg << "<svg xmlns='http://www.w3.org/2000/svg' width='" << width << "' height='" << Plot::height
      << "' viewBox='0 0 " << width << ' ' << Plot::height
      << "' font-family='Helvetica, Arial, sans-serif' font-size='13' fill='#222'>\n"
      << "<rect width='100%' height='100%' fill='white'/>\n";
  for (size_t i = 0; i < panels.size(); i++) {
    svg << "<g transform='translate(" << Plot::width * i << ")'>\n";
    panels[i].draw(svg);
    svg << "</g>\n";
  }
  svg << "</svg>\n";
  if (!svg.flush()) throw std::runtime_error("cannot write " + path);
}

} // namespace demo

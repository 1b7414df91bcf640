#include "results/report/chart.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "metrics/text/unicode.hpp"
#include "results/board/reported.hpp"
#include "results/table.hpp"

namespace querist {
namespace {

constexpr double kWidth = 480;
constexpr double kTop = 56;
constexpr double kLetter = 6.4;
constexpr double kLine = 18;
constexpr std::size_t kLongestLabel = 30;

std::string shortened(const std::string& text, std::size_t most) {
  const std::u32string letters = decode(text);
  return letters.size() <= most ? text
                                : encode(letters.substr(0, most / 2)) + "…" +
                                      encode(letters.substr(letters.size() - (most / 2) + 1));
}

double width_of(const std::string& label) {
  return kLetter * static_cast<double>(decode(shortened(label, kLongestLabel)).size());
}

/// From values to pixels, with round ticks.
struct Axis {
  double least = 0;
  double most = 1;
  double step = 1;
  double start = 0;
  double end = 1;

  [[nodiscard]] double at(double value) const {
    return std::lerp(start, end, (value - least) / (most - least));
  }

  [[nodiscard]] std::vector<std::pair<double, std::string>> ticks() const {
    std::vector<std::pair<double, std::string>> found;
    for (auto count = std::lround(std::ceil(least / step)); static_cast<double>(count) * step <= most;
         ++count) {
      const double value = static_cast<double>(count) * step;
      found.emplace_back(
          at(value), decimals(value, std::max(0, -static_cast<int>(std::floor(std::log10(step) + 1e-9)))));
    }
    return found;
  }
};

Axis axis_for(const Chart& chart, ValueWithInterval Mark::* side, double start, double end) {
  std::vector<double> values(chart.marks_zero && side == &Mark::x ? 1 : 0);
  bool are_whole = true;
  for (const Series& series : chart.series) {
    for (const Mark& mark : series.marks) {
      values.insert(values.end(), {(mark.*side).low, (mark.*side).high});
      are_whole = are_whole && (mark.*side).value == std::round((mark.*side).value);
    }
  }
  const auto [least, most] = std::ranges::minmax(values);
  const double margin = most - least > 1e-9 ? 0.06 * (most - least) : 0.5;
  const double rough = (most - least + (2 * margin)) / 6;
  const double power = std::pow(10, std::floor(std::log10(rough)));
  const std::array factors{1.0, 2.0, 5.0, 10.0};
  const double step = power * *std::ranges::find_if(factors, [&](double factor) {
                        return factor == 10 || factor * power >= rough;
                      });
  return {.least = least - margin,
          .most = most + margin,
          .step = are_whole && side == &Mark::x && most > 1 ? std::max(step, 1.0) : step,
          .start = start,
          .end = end};
}

std::string text_at(double x, double y, std::string_view style, const std::string& text) {
  return fmt::format(R"(<text x="{:.1f}" y="{:.1f}" class="{}">{}</text>)", x, y, style, xml_text(text));
}

std::string line(double x1, double y1, double x2, double y2, std::string_view style) {
  return fmt::format(R"(<path class="{}" d="M{:.1f} {:.1f}L{:.1f} {:.1f}"/>)", style, x1, y1, x2, y2);
}

/// Shapes differ as well as colours, for print and for colour-blind readers.
std::string marker(double x, double y, std::size_t look, bool is_hollow) {
  const std::array shapes{"m-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0", "m-3.5-3.5h7v7h-7z", "m0-5l4.5 8h-9z",
                          "m0-5l5 5l-5 5l-5-5z", "m0 5l4.5-8h-9z"};
  return fmt::format(R"(<path class="{}" d="M{:.1f} {:.1f}{}"/>)", is_hollow ? "mark hollow" : "mark", x, y,
                     shapes.at(look % shapes.size()));
}

std::string coloured(std::size_t look, const std::string& body) {
  return fmt::format(R"(<g class="look{}">{}</g>)", look % 6, body);
}

std::string draw(const Series& series, const Axis& x, const Axis& y, double shift) {
  std::string body;
  const Mark* earlier = nullptr;
  for (const Mark& mark : series.marks) {
    const double across = x.at(mark.x.value);
    const double down = y.at(mark.y.value) + shift;
    if (series.is_joined && earlier != nullptr) {
      body += line(x.at(earlier->x.value), y.at(earlier->y.value), across, down, "link");
    }
    body += fmt::format("<g><title>{}</title>{}{}{}</g>", xml_text(mark.label),
                        line(x.at(mark.x.low), down, x.at(mark.x.high), down, "bar"),
                        line(across, y.at(mark.y.low) + shift, across, y.at(mark.y.high) + shift, "bar"),
                        marker(across, down, series.look, mark.is_hollow));
    earlier = &mark;
  }
  return coloured(series.look, body);
}

std::string frame(const Chart& chart, const Axis& x, const Axis& y, double bottom) {
  std::string body =
      text_at(12, 22, "title", chart.title) + text_at(12, 40, "faint", shortened(chart.subtitle, 72));
  for (const auto& [place, label] : x.ticks()) {
    body += line(place, kTop, place, bottom, "grid") + text_at(place, bottom + 15, "middle faint", label);
  }
  for (const auto& [place, label] : chart.rows.empty() ? y.ticks() : decltype(y.ticks()){}) {
    body += line(x.start, place, x.end, place, "grid") + text_at(x.start - 6, place + 4, "end faint", label);
  }
  for (double number = 0; const std::string& row : chart.rows) {
    body += text_at(x.start - 6, y.at(number++) + 4, "end", shortened(row, kLongestLabel));
  }
  body += chart.marks_zero ? line(x.at(0), kTop, x.at(0), bottom, "front") : "";
  body += text_at(std::midpoint(x.start, x.end), bottom + 33, "middle", chart.x_label);
  body += fmt::format(R"x(<g transform="rotate(-90)">{}</g>)x",
                      text_at(-std::midpoint(kTop, bottom), 18, "middle", chart.y_label));
  for (std::size_t at = 1; at < chart.front.size(); ++at) {
    body += fmt::format(R"(<path class="front" d="M{:.1f} {:.1f}H{:.1f}V{:.1f}"/>)",
                        x.at(chart.front[at - 1].x.value), y.at(chart.front[at - 1].y.value),
                        x.at(chart.front[at].x.value), y.at(chart.front[at].y.value));
  }
  return body;
}

}  // namespace

std::string svg(const Chart& chart) {
  const auto rows = static_cast<double>(chart.rows.size());
  const auto count = static_cast<double>(chart.series.size());
  const double spacing = 8;
  const double bottom = kTop + (rows > 0 ? rows * (14 + (spacing * count)) : 200);
  const double left = rows > 0 ? 20 + width_of(std::ranges::max(chart.rows, {}, width_of)) : 66;
  const Axis x = axis_for(chart, &Mark::x, left, kWidth - 18);
  const Axis y = rows > 0 ? Axis{.least = -0.5, .most = rows - 0.5, .start = kTop, .end = bottom}
                          : axis_for(chart, &Mark::y, bottom, kTop);
  std::string body = frame(chart, x, y, bottom);
  double across = 18;
  double down = bottom + 54;
  for (double number = 0; const Series& series : chart.series) {
    body += draw(series, x, y, rows > 0 ? spacing * (number++ - ((count - 1) / 2)) : 0);
    if (across + width_of(series.name) > kWidth - 20) {
      across = 18;
      down += kLine;
    }
    body += coloured(series.look, marker(across, down - 4, series.look,
                                         std::ranges::all_of(series.marks, &Mark::is_hollow))) +
            text_at(across + 10, down, "", shortened(series.name, kLongestLabel));
    across += width_of(series.name) + 32;
  }
  if (!chart.caption.empty()) {
    down += kLine;
    body += text_at(12, down, "faint", shortened(chart.caption, 72));
  }
  return fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" class="chart" viewBox="0 0 {0} {1}" role="img" aria-label="{2}"><style>{3}</style>)"
      R"(<rect class="paper" width="{0}" height="{1}"/>{4}</svg>)"
      "\n",
      kWidth, down + 12, xml_text(chart.title + ". " + chart.subtitle), asset("chart.css"), body);
}

}  // namespace querist

#pragma once

#include <string>
#include <vector>

// Plots with intervals, as SVG that stands alone and follows a dark theme.
namespace querist {

/// A value and its interval.
struct Reach {
  double value = 0;
  double low = value;
  double high = value;
};

struct Mark {
  Reach x;
  /// In a chart of rows, the row's number.
  Reach y;
  /// Shown on hovering.
  std::string label;
  bool is_hollow = false;
};

struct Series {
  std::string name;
  /// Equal numbers get one colour and shape in every chart.
  std::size_t look = 0;
  bool is_joined = false;
  std::vector<Mark> marks;
};

struct Chart {
  std::string title;
  std::string subtitle;
  std::string x_label;
  std::string y_label;
  /// If there are any, the y axis lists them from the top.
  std::vector<std::string> rows;
  std::vector<Series> series;
  /// Drawn as a dashed staircase, from the left.
  std::vector<Mark> front;
  bool marks_zero = false;
  /// Printed at its foot.
  std::string caption;
};

std::string svg(const Chart& chart);

}  // namespace querist

for (const [id, chart] of Object.entries(charts)) {
  Plotly.newPlot(id, chart.data, chart.layout, {displayModeBar: false, responsive: true});
}

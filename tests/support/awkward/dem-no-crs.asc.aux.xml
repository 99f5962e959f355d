<PAMDataset>
  <PAMRasterBand band="1">
    <Metadata>
      <MDI key="STATISTICS_MINIMUM">1186.2</MDI>
      <MDI key="STATISTICS_MAXIMUM">1488.8</MDI>
      <MDI key="STATISTICS_MEAN">1327.546484375</MDI>
      <MDI key="STATISTICS_STDDEV">87.30465896631</MDI>
      <MDI key="STATISTICS_VALID_PERCENT">100</MDI>
    </Metadata>
  </PAMRasterBand>
</PAMDataset>

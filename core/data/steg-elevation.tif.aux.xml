<PAMDataset>
  <PAMRasterBand band="1">
    <Metadata>
      <MDI key="STATISTICS_MINIMUM">439</MDI>
      <MDI key="STATISTICS_MAXIMUM">2844</MDI>
      <MDI key="STATISTICS_MEAN">1289.7157841435</MDI>
      <MDI key="STATISTICS_STDDEV">605.59577925603</MDI>
      <MDI key="STATISTICS_VALID_PERCENT">100</MDI>
    </Metadata>
  </PAMRasterBand>
</PAMDataset>

<PAMDataset>
  <Metadata>
    <MDI key="EXIF_DateTimeOriginal">2025:06:14 15:20:00</MDI>
    <MDI key="EXIF_FocalLengthIn35mmFilm">24</MDI>
    <MDI key="EXIF_GPSAltitude">(1360)</MDI>
    <MDI key="EXIF_GPSAltitudeRef">0x00</MDI>
    <MDI key="EXIF_GPSLatitude">(47) (6) (36)</MDI>
    <MDI key="EXIF_GPSLatitudeRef">N</MDI>
    <MDI key="EXIF_GPSLongitude">(9) (34) (48)</MDI>
    <MDI key="EXIF_GPSLongitudeRef">E</MDI>
    <MDI key="EXIF_Make">DJI</MDI>
    <MDI key="EXIF_Model">M3T</MDI>
    <MDI key="EXIF_PixelXDimension">4000</MDI>
    <MDI key="EXIF_PixelYDimension">3000</MDI>
  </Metadata>
  <Metadata domain="xml:XMP" format="xml">
    <x:xmpmeta xmlns:x="adobe:ns:meta/">
      <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
        <rdf:Description xmlns:drone-dji="http://www.dji.com/drone-dji/1.0/" drone-dji:AbsoluteAltitude="+1360.00" drone-dji:RelativeAltitude="+60.00" drone-dji:GimbalRollDegree="+0.00" drone-dji:GimbalYawDegree="+90.00" drone-dji:GimbalPitchDegree="-45.00" drone-dji:FlightYawDegree="+90.00" />
      </rdf:RDF>
    </x:xmpmeta>
  </Metadata>
  <PAMRasterBand band="1">
    <Metadata>
      <MDI key="STATISTICS_MINIMUM">128</MDI>
      <MDI key="STATISTICS_MAXIMUM">128</MDI>
      <MDI key="STATISTICS_MEAN">128</MDI>
      <MDI key="STATISTICS_STDDEV">0</MDI>
      <MDI key="STATISTICS_VALID_PERCENT">100</MDI>
    </Metadata>
    <Metadata domain="IMAGE_STRUCTURE">
      <MDI key="COMPRESSION">JPEG</MDI>
    </Metadata>
  </PAMRasterBand>
</PAMDataset>

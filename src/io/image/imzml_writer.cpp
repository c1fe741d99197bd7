#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "io/image/imzml_digest.hpp"
#include "spide/io/imzml.hpp"
#include "spide/io/output_file.hpp"

namespace spide {
namespace {

// Only numbers go into these, so nothing needs escaping.
constexpr std::string_view head = R"(<?xml version="1.0" encoding="UTF-8"?>
<mzML xmlns="http://psi.hupo.org/ms/mzml" version="1.1">
  <cvList count="2">
    <cv id="MS" fullName="Proteomics Standards Initiative Mass Spectrometry Ontology" URI="https://raw.githubusercontent.com/hupo-psi/psi-ms-cv/master/psi-ms.obo"/>
    <cv id="IMS" fullName="Mass Spectrometry Imaging Ontology" URI="https://raw.githubusercontent.com/imzML/imzML/master/imagingMS.obo"/>
  </cvList>
  <fileDescription>
    <fileContent>
      <cvParam cvRef="MS" accession="MS:1000579" name="MS1 spectrum"/>
      <cvParam cvRef="MS" accession="MS:1000127" name="centroid spectrum"/>
      <cvParam cvRef="IMS" {mode}/>
      <cvParam cvRef="IMS" accession="IMS:1000080" name="universally unique identifier" value="{uuid}"/>
      <cvParam cvRef="IMS" accession="IMS:1000091" name="ibd SHA-1" value="{checksum}"/>
    </fileContent>
  </fileDescription>
  <referenceableParamGroupList count="3">
    <referenceableParamGroup id="spectrum">
      <cvParam cvRef="MS" accession="MS:1000579" name="MS1 spectrum"/>
      <cvParam cvRef="MS" accession="MS:1000511" name="ms level" value="1"/>
      <cvParam cvRef="MS" accession="MS:1000127" name="centroid spectrum"/>
    </referenceableParamGroup>
    <referenceableParamGroup id="mzArray">
      <cvParam cvRef="MS" accession="MS:1000514" name="m/z array" unitCvRef="MS" unitAccession="MS:1000040" unitName="m/z"/>
      <cvParam cvRef="MS" accession="MS:1000523" name="64-bit float"/>
      <cvParam cvRef="MS" accession="MS:1000576" name="no compression"/>
      <cvParam cvRef="IMS" accession="IMS:1000101" name="external data" value="true"/>
    </referenceableParamGroup>
    <referenceableParamGroup id="intensityArray">
      <cvParam cvRef="MS" accession="MS:1000515" name="intensity array" unitCvRef="MS" unitAccession="MS:1000131" unitName="number of detector counts"/>
      <cvParam cvRef="MS" accession="MS:1000521" name="32-bit float"/>
      <cvParam cvRef="MS" accession="MS:1000576" name="no compression"/>
      <cvParam cvRef="IMS" accession="IMS:1000101" name="external data" value="true"/>
    </referenceableParamGroup>
  </referenceableParamGroupList>
  <softwareList count="1">
    <software id="spide" version="">
      <cvParam cvRef="MS" accession="MS:1000799" name="custom unreleased software tool" value="spide"/>
    </software>
  </softwareList>
  <scanSettingsList count="1">
    <scanSettings id="raster">
      <cvParam cvRef="IMS" accession="IMS:1000042" name="max count of pixels x" value="{width}"/>
      <cvParam cvRef="IMS" accession="IMS:1000043" name="max count of pixels y" value="{height}"/>
    </scanSettings>
  </scanSettingsList>
  <instrumentConfigurationList count="1">
    <instrumentConfiguration id="simulator"/>
  </instrumentConfigurationList>
  <dataProcessingList count="1">
    <dataProcessing id="export">
      <processingMethod order="1" softwareRef="spide">
        <cvParam cvRef="MS" accession="MS:1000544" name="Conversion to mzML"/>
      </processingMethod>
    </dataProcessing>
  </dataProcessingList>
  <run id="image" defaultInstrumentConfigurationRef="simulator">
    <spectrumList count="{n_pixels}" defaultDataProcessingRef="export">
)";

constexpr std::string_view spectrum =
    R"(      <spectrum id="spectrum={index}" index="{index}" defaultArrayLength="0">
        <referenceableParamGroupRef ref="spectrum"/>
        <scanList count="1">
          <cvParam cvRef="MS" accession="MS:1000795" name="no combination"/>
          <scan>
            <cvParam cvRef="IMS" accession="IMS:1000050" name="position x" value="{x}"/>
            <cvParam cvRef="IMS" accession="IMS:1000051" name="position y" value="{y}"/>
          </scan>
        </scanList>
        <binaryDataArrayList count="2">
{mz}{intensities}        </binaryDataArrayList>
      </spectrum>
)";

constexpr std::string_view array = R"(          <binaryDataArray encodedLength="0">
            <referenceableParamGroupRef ref="{}"/>
            <cvParam cvRef="IMS" accession="IMS:1000102" name="external offset" value="{}"/>
            <cvParam cvRef="IMS" accession="IMS:1000103" name="external array length" value="{}"/>
            <cvParam cvRef="IMS" accession="IMS:1000104" name="external encoded length" value="{}"/>
            <binary/>
          </binaryDataArray>
)";

constexpr std::string_view tail = "    </spectrumList>\n  </run>\n</mzML>\n";

struct WrittenArray {
    std::size_t offset = 0;
    std::size_t n_values = 0;
    std::size_t n_bytes = 0;

    [[nodiscard]] std::string element(std::string_view group) const {
        return fmt::format(array, group, offset, n_values, n_bytes);
    }
};

template <class Number>
std::string_view bytes_of(std::span<const Number> values) {
    return {reinterpret_cast<const char*>(values.data()), values.size_bytes()};
}

/// Marked as version 4 of RFC 4122, which readers check for. Its random bits are a hash of the content,
/// so that one image always gives the same files.
std::string uuid_of(const Image& image) {
    Digest digest("SHA1");
    for (std::size_t i = 0; i < image.n_pixels(); ++i) digest.add(bytes_of(image.spectrum(i)));
    std::string uuid = digest.finish().substr(0, uuid_bytes);
    uuid[6] = static_cast<char>((uuid[6] & 0x0F) | 0x40);
    uuid[8] = static_cast<char>((uuid[8] & 0x3F) | 0x80);
    return uuid;
}

}  // namespace

void write_imzml(const std::filesystem::path& path, const Image& image, const ImzmlLayout& layout) {
    std::vector<double> axis(image.n_features());
    std::iota(axis.begin(), axis.end(), 1.0);
    std::ranges::copy(layout.mz, axis.begin());
    const std::string uuid = uuid_of(image);

    OutputFile ibd(ibd_path(path));
    Digest checksum("SHA1");
    std::size_t offset = 0;
    const auto append = [&](std::string_view bytes) {
        ibd.write(bytes);
        checksum.add(bytes);
        return std::exchange(offset, offset + bytes.size());
    };
    const auto put = [&]<class Number>(std::span<const Number> values) {
        return WrittenArray{append(bytes_of(values)), values.size(), values.size_bytes()};
    };
    append(uuid);
    const WrittenArray shared = layout.processed ? WrittenArray{} : put(std::span<const double>(axis));
    std::vector<std::pair<WrittenArray, WrittenArray>> spectra;
    for (std::size_t i = 0; i < image.n_pixels(); ++i) {
        if (!layout.processed) {
            spectra.emplace_back(shared, put(image.spectrum(i)));
            continue;
        }
        std::vector<double> mz;
        std::vector<float> intensities;
        for (std::size_t j = 0; j < axis.size(); ++j) {
            if (image.spectrum(i)[j] == 0) continue;
            mz.push_back(axis[j]);
            intensities.push_back(image.spectrum(i)[j]);
        }
        const WrittenArray own = put(std::span<const double>(mz));
        spectra.emplace_back(own, put(std::span<const float>(intensities)));
    }

    using namespace fmt::literals;
    OutputFile xml(path);
    xml.write(fmt::format(head,
                          "mode"_a = layout.processed ? R"(accession="IMS:1000031" name="processed")"
                                                      : R"(accession="IMS:1000030" name="continuous")",
                          "uuid"_a = to_hexadecimal(uuid), "checksum"_a = to_hexadecimal(checksum.finish()),
                          "width"_a = std::ranges::max(image.pixels(), {}, &Pixel::x).x,
                          "height"_a = std::ranges::max(image.pixels(), {}, &Pixel::y).y,
                          "n_pixels"_a = image.n_pixels()));
    for (std::size_t i = 0; i < image.n_pixels(); ++i) {
        xml.write(fmt::format(spectrum, "index"_a = i, "x"_a = image.pixels()[i].x,
                              "y"_a = image.pixels()[i].y, "mz"_a = spectra[i].first.element("mzArray"),
                              "intensities"_a = spectra[i].second.element("intensityArray")));
    }
    xml.write(tail);
    ibd.close();
    xml.close();
}

}  // namespace spide

#include "harness/text/lexicon.hpp"

#include <algorithm>
#include <array>
#include <string_view>
#include <unordered_map>

#include "metrics/text/porter.hpp"
#include "metrics/text/unicode.hpp"

namespace querist {
namespace {

constexpr std::string_view kFunctionWords =
    "a an the this that these those some any each every either both such i me my mine we our you your he him "
    "his "
    "she her hers it its they them their itself themselves there here what which who whom whose when where "
    "why "
    "how whether is are was were be been being am do does did done has have had having will would shall "
    "should "
    "can could may might must of in on at to from by for with about as into onto than then and or but if so "
    "because while also just only very too quite yes s e g etc";

constexpr std::string_view kNegators = "no not never without none neither nor cannot lacks lacking absent";

constexpr std::string_view kFramingWords =
    "mean means meant ask asks asked asking want wants wanted wanting know refer refers referring reffering "
    "referencing interested interest like prefer preferred preference talking wondering curious please tell "
    "specify specific specifically particular exactly clarify need wish mind kind kinds sort type types "
    "rather "
    "regarding";

/// Pairs of a word and the spelling that stands for it.
constexpr std::string_view kSpellings =
    "grey gray colour color colours color coloured color centre center favourite favorite favourites "
    "favorite "
    "wooden wood golden gold metallic metal leaves leaf men man women woman children child feet foot shelves "
    "shelf "
    "1st first 2nd second 3rd third 4th fourth 5th fifth television tv "
    "zero 0 one 1 two 2 three 3 four 4 five 5 six 6 seven 7 eight 8 nine 9 ten 10 eleven 11 twelve 12 "
    "thirteen 13 "
    "fourteen 14 fifteen 15 sixteen 16 seventeen 17 eighteen 18 nineteen 19 twenty 20";

struct TopicWords {
  Topics topic;
  std::string_view names;
  std::string_view values;
};

constexpr auto kTopics = std::to_array<TopicWords>({
    {topic::kColor, "color hue palette",
     "red orange yellow green blue purple violet pink brown black white gray beige tan cream gold silver "
     "teal "
     "turquoise maroon navy bronze burgundy magenta cyan"},
    {topic::kNumber, "many number count quantity", ""},
    {topic::kPosition, "where position location located placed placement arranged arrangement layout",
     "left right top bottom center middle corner front behind above below beneath under beside next between "
     "background foreground near around along across"},
    {topic::kMaterial, "material made",
     "wood metal glass plastic concrete cement brick stone steel iron paper fabric leather ceramic marble "
     "asphalt "
     "rubber cardboard granite"},
    {topic::kShape, "shape",
     "round square rectangular rectangle circular circle oval triangular triangle curved cylindrical"},
    {topic::kSize, "size big", "small large tiny huge tall short long wide narrow thin thick"},
    {topic::kTexture, "texture pattern surface condition",
     "smooth rough shiny glossy matte striped spotted cracked rusty worn faded fluffy dirty wet dry"},
    {topic::kLighting, "lighting lit illumination",
     "sunlight sun shadow bright dim shining illuminated glare daylight"},
    {topic::kCamera, "camera angle perspective viewpoint framing style",
     "view shot closeup aerial overhead focus blurry blurred"},
    {topic::kWriting, "text writing say says", "written reads words letters printed font logo"},
    {topic::kWeather, "weather", "sky cloud cloudy sunny overcast rain snow fog"},
    {topic::kSetting, "setting environment surroundings",
     "indoor indoors outdoor outdoors outside room street field park"},
    {topic::kTime, "when time year date period month day decade era quarter",
     "before after during beginning start end first last latest earliest originally currently now recent "
     "later "
     "earlier until since daytime nighttime night morning evening sunset january february march april june "
     "july "
     "august september october november december"},
    {topic::kVersion, "version edition adaptation format medium installment",
     "film movie book novel series tv show musical play song album game remake original cover animated"},
    {topic::kRegion, "where country region place location area territory market",
     "us usa uk united america american europe asia africa australia canada india china japan england "
     "britain "
     "france germany worldwide world international north south east west city state"},
    {topic::kPerson, "who whom whose person", "character actor actress"},
});

std::unordered_map<std::string, std::string> read_spellings() {
  const Strings words = split_words(kSpellings);
  std::unordered_map<std::string, std::string> spellings;
  for (std::size_t i = 0; i + 1 < words.size(); i += 2) {
    spellings[words[i]] = words[i + 1];
  }
  return spellings;
}

std::unordered_map<std::string, Sense> read_topics() {
  std::unordered_map<std::string, Sense> senses;
  for (const TopicWords& words : kTopics) {
    for (const std::string& word : split_words(words.names)) {
      senses[stem_of(word)].names |= words.topic;
    }
    for (const std::string& word : split_words(words.values)) {
      senses[stem_of(word)].values |= words.topic;
    }
  }
  return senses;
}

bool is_digits(std::string_view word) {
  return !word.empty() && word.find_first_not_of("0123456789") == std::string_view::npos;
}

/// Whether the word is a year, such as "1999", "1990s" or "fy2019".
bool is_year(std::string_view word) {
  word.remove_prefix(word.starts_with("fy") ? 2 : 0);
  word.remove_suffix(word.ends_with('s') ? 1 : 0);
  return word.size() == 4 && is_digits(word) && word >= "1000" && word < "2100";
}

Lemma read_content_word(const std::string& word) {
  static const auto kSenses = read_topics();
  Lemma lemma{.stem = stem_of(word)};
  if (const auto known = kSenses.find(lemma.stem); known != kSenses.end()) {
    lemma.sense = known->second;
  }
  if (is_year(word)) {
    lemma.sense.values |= topic::kTime | topic::kVersion;
  } else if (is_digits(lemma.stem)) {
    lemma.sense.values |= topic::kNumber;
  }
  return lemma;
}

std::unordered_map<std::string, Lemma> read_small_words() {
  std::unordered_map<std::string, Lemma> lemmas;
  for (const auto& [list, role] :
       {std::pair{kFunctionWords, WordRole::kFunction}, std::pair{kNegators, WordRole::kNegator},
        std::pair{kFramingWords, WordRole::kFraming}}) {
    for (const std::string& word : split_words(list)) {
      lemmas[word] = read_content_word(word);
      lemmas[word].sense.role = role;
    }
  }
  return lemmas;
}

}  // namespace

std::string stem_of(const std::string& word) {
  static const auto kSpelled = read_spellings();
  const auto spelled = kSpelled.find(word);
  const std::string& plain = spelled == kSpelled.end() ? word : spelled->second;
  return plain.size() > 3 ? porter_stem(plain) : plain;
}

Lemma lemma_of(const std::string& word) {
  // Half of any text is the small words that have a role, so their lemmas are computed once.
  static const auto kSmallWords = read_small_words();
  const auto small = kSmallWords.find(word);
  return small == kSmallWords.end() ? read_content_word(word) : small->second;
}

}  // namespace querist

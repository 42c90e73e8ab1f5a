package words

import "sync"

// A small memory cannot tell from its own statistics which words are common, so
// these lists say it.

// Vague reports whether a term is so usual in requests and replies, on any
// subject, that sharing it says little.
func Vague(term string) bool { return vague()[term] }

// Everyday reports whether a term is at home both in software and outside it,
// often in another sense, as port and key are.
func Everyday(term string) bool { return everyday()[term] }

// Ambiguous reports whether software has taken a term from ordinary life, where it
// is less common than an everyday one, as probe and wildcard are.
func Ambiguous(term string) bool { return ambiguous()[term] }

// Technical reports whether a term shows that a text is about work on software.
func Technical(term string) bool { return technical()[term] }

// Worldly reports whether a term shows that a text is about life outside software.
func Worldly(term string) bool { return worldly()[term] }

var (
	worldly   = sync.OnceValue(func() map[string]bool { return termSet(worldlyWords) })
	vague     = sync.OnceValue(func() map[string]bool { return termSet(vagueWords) })
	everyday  = sync.OnceValue(func() map[string]bool { return termSet(everydayWords) })
	ambiguous = sync.OnceValue(func() map[string]bool { return termSet(ambiguousWords) })
	technical = sync.OnceValue(func() map[string]bool { return termSet(technicalWords) })
)

func termSet(list string) map[string]bool {
	terms := map[string]bool{}
	for _, term := range Terms(list) {
		terms[term] = true
	}
	return terms
}

const vagueWords = `
hello hi hey thanks please sorry yes ok okay sure good great fine well right wrong bad
again ahead already always never only still now today next last first second before after once back up down
new old same different small large big long short simple easy few little
one two three four five six seven eight nine ten
add change check continue create do explain find fix get give go happen help implement keep know let like look
make mean need put read run say see set show start take tell think try update use want work write
thing way time day minute step idea part kind something anything everything whatever
project code file function name line problem question`

const everydayWords = `
accept allow answer apply ask avoid begin break bring call carry catch choose clean clear close come compare
convert copy count cover cut describe draw drop edit end enter exit expect fall fill finish follow force
generate grow handle hide hold include join leave live load lose mark match miss mount move open pass pick
plan play prefer prepare press pull push raise reach receive remove repeat replace require return roll rotate
round save send serve share sign sleep sort speak split stand stay stop store switch talk throw touch train
turn wait walk watch wrap
base block board body book box bucket card case chain channel class clock date driver engine event field flow
form frame group hand head history home host job key label language layer leaf letter level light limit list
lock machine map model network note number object order page pair path pattern picture pipe place point pool
port program record root rule scale screen script seed shell side size source space stack stage state story
stream string style system table tag text thread tool track tree type unit value view window word world
computer laptop phone grammar
hour week month year daily weekly night morning
best better cold dead early empty fast free full hard heavy high hot late local low main plain public quick
random ready real safe single slow soft strong whole`

const ambiguousWords = `
abandon abort absolute access account action active adapter address agent alarm alert anchor archive area array
artifact asset assign atomic attach attack attribute audit backup badge balance banner bar batch beacon bean bind bit
blank boot border bounce boundary bridge broadcast broker browse bubble budget buffer bump bundle burst bus button
canary cancel canvas cap capacity capture carrier cascade catalog cell cent certificate character chart chat child
chunk cipher circuit claim clip clone cloud cluster collect collision color combine compose compress conflict connect
console constant consume container content context contract control cookie core corrupt cost country crawl current
curve custom cycle daemon deadline deadlock decay deck degree delay delegate deliver depend depth design desk detect
develop device dialog dictionary digest dirty disk dispatch display document domain draft drain drift drive dump echo
edge effect element embed emit entry envelope environment escape exchange expire export expose express extension
extract factor factory fake fatal fault feed fence fetch filter fingerprint fixture flat float flood flush focus fold
font fork fragment freeze front gap garbage gate gateway gauge gift glob global grant graph grid guard guest guide
halt handshake harness hash header health heap heartbeat hint hit hook hop horizon hub hydrate icon identity idle
image import index inherit inject input instance interest interrupt interval isolate issue item jar journal junction
kernel keyboard kill lag landing lane launch lazy leak lease ledger legacy license lift link listen literal loop mail
manager manifest manual margin mask master matrix media member memory menu mesh message meter mirror mix mock mode
monitor mouse mute native nest node noise notebook notify offset operation option orbit origin orphan outline output
overflow owner pack packet pad palette panel panic parcel parent partition patch pause payment peer percent permission
persist pillar pilot pin pipeline pitch pivot plane platform plot plug pod pointer policy poll pop portal position
post power prefix preview price primary print priority private probe process produce product profile progress promise
promote prompt proof property protect protocol prototype provider proxy prune pulse purge quarter queue quote race
range rank rate react recover recycle reduce reference reflect refresh region register reject relay remote repair
replica report reserve reset resolve resource response rest restore resume reverse review ring role route routine row
runner sample sandbox scan schedule scope score scrape scratch scroll seal search secret section secure segment select
sequence session shadow shape shard sheet shift ship shop signal signature sink site skeleton sketch skip slice slide
slot smoke snapshot socket span spawn spike spin spread spring sprint squash stable stale standard static status stem
sticky stock stress strip structure stub subject subscribe suite support suspend swap symbol tab tail target task
template tenant term terminal theme threshold throttle ticket tier tile title toast toggle token topic trace traffic
trail transaction transfer transform transition translate transport trap trigger trim trunk tune tunnel union vault
vector vendor virtual volume wall warm warning wave web weight wheel wildcard wire wizard worker yield zone`

const technicalWords = `
add fix implement refactor debug rename deploy commit merge rebase revert install upgrade migrate configure
compile lint test build publish release optimize validate parse render format encode serialize retry flaky
api app application argument backend branch bug cache client code column command component config crash
customer database dependency directory docker endpoint error exception fail feature file flag folder frontend
function git handler http json library log login method module package parameter production project query
repository request schema server service sql timeout url user variable version
admin analytics async boolean browser bytes ci cli cpu css dashboard debugger docs enum github html integer javascript
kubernetes linux localhost logout metrics middleware mobile npm null plugin pr readme regex regression repo runtime
sdk signup stacktrace stderr stdout struct syntax typescript ui webhook website yaml`

// No word here has a common sense in software, as chef, bean and mouse have.
const worldlyWords = `
bake boil cook fry grill roast eat taste delicious recipe meal breakfast lunch dinner dessert restaurant kitchen oven
bread cake pastry pie pizza pasta rice soup salad sauce cheese butter milk flour dough sugar chocolate meat beef
chicken pork steak fruit banana lemon potato tomato vegetable garlic wine beer tea juice food
animal bird dog puppy kitten horse cow sheep goat lion tiger zebra elephant bear wolf deer rabbit squirrel fish
shark whale snake insect bee butterfly flower garden grass
weather rain snow sunny winter summer autumn climate ocean sea beach mountain island desert volcano earthquake
moon planet galaxy earth
travel trip vacation holiday tourist hotel flight airline airport passport luggage museum hike subway taxi car
bicycle bike boat africa asia europe america australia china india japan brazil france italy spain egypt paris london
sport football soccer basketball baseball tennis golf hockey cricket athlete marathon swim ski gym yoga olympic chess
music song sing singer album guitar piano violin jazz opera dance concert movie film cinema poem poetry poet haiku
novel fairy joke painting sculpture
doctor dentist medicine disease symptom pain hurt injury fever allergy diet vitamin blood skin hair tooth finger
knee shoulder stomach muscle pregnant
family mother father mom dad sister brother wife husband grandmother baby toddler kid friend wedding birthday
shirt dress shoe sweater jacket jeans wool cotton laundry sofa furniture bedroom bathroom roof
war army king queen emperor empire ancient medieval century president election religion church
mortgage salary pension landlord rent`

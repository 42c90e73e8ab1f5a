package release_test

import (
	"context"
	"encoding/json"
	"errors"
	"os"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/reins/reins/internal/app"
	"github.com/reins/reins/internal/remember/keyed"
	"github.com/reins/reins/internal/scope"
	"github.com/reins/reins/internal/testenv"
	"github.com/reins/reins/internal/testenv/pgtest"
	"github.com/reins/reins/internal/testenv/storeserver"
)

// withPostgres gives scripts an empty database as $URL, and its programs in $PG.
func (r *rig) withPostgres() {
	r.env = append(r.env, "URL="+pgtest.Start(r.t).Database(r.t), "PG="+testenv.Tool(r.t, "postgres", "bin"))
}

func (r *rig) loadDump() {
	r.withPostgres()
	r.sh(`"$PG/psql" -q -v ON_ERROR_STOP=1 -f ../postgres.sql "$URL"`)
}

// withMongo gives scripts an empty database as $MONGO.
func (r *rig) withMongo() *mongo.Database {
	url := storeserver.Mongo(r.t)
	r.env = append(r.env, "MONGO="+url+"/reins")
	client := must(mongo.Connect(options.Client().ApplyURI(url)))
	r.t.Cleanup(func() { check(r.t, client.Disconnect(context.Background())) })
	return client.Database("reins")
}

// A mongoDump is a database, which a fixture holds as Extended JSON.
type mongoDump map[string]struct{ Indexes, Documents []bson.D }

func (r *rig) dumpMongo(db *mongo.Database) {
	ctx, dump := r.t.Context(), mongoDump{}
	for _, name := range must(db.ListCollectionNames(ctx, bson.M{})) {
		c, held := db.Collection(name), dump[name]
		check(r.t, errors.Join(must(c.Indexes().List(ctx)).All(ctx, &held.Indexes), must(c.Find(ctx, bson.M{})).All(ctx, &held.Documents)))
		dump[name] = held
	}
	check(r.t, os.WriteFile(r.path("mongo.json"), must(bson.MarshalExtJSON(dump, true, false)), 0o644))
}

func (r *rig) loadMongo() {
	ctx, db, dump := r.t.Context(), r.withMongo(), mongoDump{}
	check(r.t, bson.UnmarshalExtJSON([]byte(read(r.path("mongo.json"))), true, &dump))
	for name, held := range dump {
		check(r.t, db.RunCommand(ctx, bson.D{{Key: "createIndexes", Value: name}, {Key: "indexes", Value: held.Indexes}}).Err())
		if len(held.Documents) > 0 {
			must(db.Collection(name).InsertMany(ctx, held.Documents))
		}
	}
}

// documents is a program, since no command reaches them: it puts the KEY and
// VALUE that it is given, if any, and prints them all.
func documents(args []string) error {
	ctx, a := context.Background(), must(app.New(app.Options{}))
	defer a.Close()
	if len(args) == 2 {
		if err := a.EditDocuments(ctx, keyed.Edit{Put: []keyed.Entry{{Key: args[0], Value: args[1], Text: args[1]}}}); err != nil {
			return err
		}
	}
	return json.NewEncoder(os.Stdout).Encode(must(a.Documents(ctx, keyed.Span{Page: scope.Page{Limit: 9}})))
}

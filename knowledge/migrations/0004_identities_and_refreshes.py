import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('knowledge', '0003_crawls_without_a_key'),
    ]

    operations = [
        migrations.CreateModel(
            name='HeldPage',
            fields=[
                ('page', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='held', serialize=False, to='knowledge.crawlpage')),
                ('fingerprint', models.CharField(blank=True, max_length=64)),
                ('samples', models.JSONField()),
                ('document', models.JSONField()),
            ],
        ),
        migrations.CreateModel(
            name='Unindexed',
            fields=[
                ('document_id', models.BigIntegerField(primary_key=True, serialize=False)),
                ('organisation_id', models.BigIntegerField(db_index=True)),
            ],
        ),
        migrations.RemoveField(
            model_name='savedpage',
            name='is_gone',
        ),
        migrations.AddField(
            model_name='crawl',
            name='alert_due_at',
            field=models.DateTimeField(db_index=True, null=True),
        ),
        migrations.AddField(
            model_name='crawl',
            name='has_alerted',
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name='crawl',
            name='is_accepted',
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name='crawl',
            name='last_released',
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name='crawl',
            name='omissions',
            field=models.JSONField(default=dict),
        ),
        migrations.AddField(
            model_name='crawl',
            name='site_change',
            field=models.JSONField(default=dict),
        ),
        migrations.AddField(
            model_name='crawl',
            name='walk_stop',
            field=models.CharField(blank=True, max_length=30),
        ),
        migrations.AddField(
            model_name='crawlpage',
            name='document_uid',
            field=models.CharField(blank=True, max_length=28),
        ),
        migrations.AddField(
            model_name='document',
            name='external_id',
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name='document',
            name='name_key',
            field=models.CharField(default='', max_length=64),
        ),
        migrations.AddField(
            model_name='document',
            name='source',
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name='savedpage',
            name='finding',
            field=models.CharField(blank=True, max_length=10),
        ),
        migrations.AddField(
            model_name='savedpage',
            name='last_finding',
            field=models.CharField(blank=True, max_length=10),
        ),
        migrations.AlterField(
            model_name='document',
            name='identity',
            field=models.CharField(max_length=64, null=True),
        ),
        migrations.AddIndex(
            model_name='crawlpage',
            index=models.Index(fields=['document_uid'], name='pages_by_document'),
        ),
        migrations.AddIndex(
            model_name='document',
            index=models.Index(fields=['organisation_id', 'name_key', 'id'], name='documents_by_name'),
        ),
        migrations.AddIndex(
            model_name='document',
            index=models.Index(fields=['organisation_id', 'fingerprint'], name='documents_by_content'),
        ),
    ]
